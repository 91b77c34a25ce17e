/* The options that say what a model is to look for: the least score, or one animal's box, mask or
 * depth map. */
#ifndef DP_CLI_SUBJECT_H
#define DP_CLI_SUBJECT_H

#include <jansson.h>

#include "nets/decapod.h"
#include "tools/cli/cli.h"
#include "tools/cli/common/depth_maps.h"

/* clang-format off */
#define SUBJECT_OPTIONS                                                                            \
    {"box", required_argument, NULL, 'B'}, {"mask", required_argument, NULL, 'M'},                 \
    {"depth", required_argument, NULL, 'D'}, {"score", required_argument, NULL, 's'}
/* clang-format on */
#define SUBJECT_HELP                                                                               \
    "  --score MIN        keep what scores above this; default: the model's own\n"                 \
    "  --box X1,Y1,X2,Y2  for ViTPose: the animal's box; default: the whole photo\n"               \
    "  --depth PATH       for ViTPose: a depth map (.npy or 16-bit PNG), or a folder of them\n"    \
    "  --mask PICTURE     for the centreline network: the animal on black\n"

typedef struct {
    double min_score; /* start it at DP_MODELS_OWN_SCORE */
    int parts;        /* DP_SUBJECT_BOX and its kin */
    const char *mask_path, *depth_path;
    dp_box box;
    dp_mask mask;
    cli_depth_maps depth_maps;
} cli_subject;

/* Takes one of those options; false, after a message, for a bad value or any other option. */
bool cli_subject_option(int option, cli_subject *subject);

/* Reads the files, which must be those that the model needs. Free them even after a failure. */
dp_status cli_subject_load(cli_subject *subject, const dp_runner *runner, cli_photos *photos,
                           const char *output_path, dp_error *err);
void cli_subject_free(cli_subject *subject);

/* What results depend on, for a journal; NULL without memory. */
json_t *cli_subject_settings(const cli_subject *subject);

dp_status cli_examine(dp_runner *runner, const char *path, const dp_image *photo,
                      const cli_subject *subject, dp_objects *out, dp_error *err);

#endif
