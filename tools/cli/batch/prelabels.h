/* Results as labels to correct, in COCO's JSON or LabelMe's. No labels are ever replaced. */
#ifndef DP_CLI_PRELABELS_H
#define DP_CLI_PRELABELS_H

#include <jansson.h>

#include "nets/decapod.h"
#include "tools/cli/common/output.h"
#include "tools/cli/common/photos.h"

enum { OPTION_COCO = 'C', OPTION_LABELME = 'L' };
/* clang-format off */
#define PRELABEL_OPTIONS                                                                           \
    {"coco", required_argument, NULL, OPTION_COCO}, {"labelme", no_argument, NULL, OPTION_LABELME}
/* clang-format on */
#define PRELABEL_HELP                                                                              \
    "  --coco FILE        also writes what was found as labels to correct, in a new COCO file\n"   \
    "  --labelme          or in a LabelMe file beside each photo that has none\n"

typedef struct {
    const char *coco_path;
    bool labelme;

    cli_output file;
    char *folder; /* the COCO file's, which its photos are named from */
    json_t *images, *annotations, *categories;
    int spared;
} cli_prelabels;

/* False for any other option. */
bool cli_prelabels_option(int option, cli_prelabels *labels);

/* Without either option, these do nothing. Free the labels even after a failure. With `resume` the
 * COCO file may exist, if it turns out to be what this run would write. */
dp_status cli_prelabels_open(cli_prelabels *labels, const cli_photos *photos, bool resume,
                             dp_error *err);

/* Refuses a model whose results make no such labels. */
dp_status cli_prelabels_suit(const cli_prelabels *labels, const dp_model_info *model,
                             dp_error *err);

/* A photo's labels, made on any thread: JSON's null if none are wanted, NULL without memory. */
json_t *cli_labels_of_objects(const cli_prelabels *labels, const dp_image *photo,
                              const dp_objects *found, const dp_model_info *model);
json_t *cli_labels_of_animals(const cli_prelabels *labels, const dp_image *photo,
                              const dp_animals *found, const dp_row_layout *layout,
                              const char *species);

/* Uses up `made`, which may be NULL. The photo needs no pixels. */
dp_status cli_prelabels_add(cli_prelabels *labels, const dp_shot *shot, json_t *made,
                            dp_error *err);
dp_status cli_prelabels_finish(cli_prelabels *labels, dp_error *err);
void cli_prelabels_free(cli_prelabels *labels);

#endif
