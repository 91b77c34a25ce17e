/* What a model found in a photo, as `decapod run` prints it. */
#ifndef DP_CLI_OBJECTS_H
#define DP_CLI_OBJECTS_H

#include <jansson.h>

#include "nets/decapod.h"

/* A list; NULL without memory. */
json_t *cli_describe_objects(const dp_objects *objects, const dp_model_info *model);

#endif
