/* What was found in a photo, as a list of COCO's annotations; NULL if memory ran out. In place of
 * ids, each has a "category" with its name and those of its keypoints. */
#ifndef DP_CLI_ANNOTATIONS_H
#define DP_CLI_ANNOTATIONS_H

#include <jansson.h>

#include "nets/decapod.h"

enum { CLI_SEEN = 2 }; /* a keypoint's third number */

json_t *cli_annotate_objects(const dp_objects *found, const dp_model_info *model,
                             const dp_image *photo);
json_t *cli_annotate_animals(const dp_animals *found, const dp_row_layout *layout,
                             const char *species, const dp_image *photo);

#endif
