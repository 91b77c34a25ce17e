/* The options that set up a measurer, for every verb that measures. */
#ifndef DP_CLI_MEASURING_H
#define DP_CLI_MEASURING_H

#include "tools/cli/common/running.h"
#include "tools/cli/measure/morph.h"

/* clang-format off */
#define PLATE_OPTIONS                                                                              \
    {"plate", required_argument, NULL, 'p'}, {"distance", required_argument, NULL, 'd'},           \
    {"height", required_argument, NULL, 'h'}
#define MEASURING_OPTIONS                                                                          \
    {"model", required_argument, NULL, 'm'}, {"threshold", no_argument, NULL, 't'},                \
    {"scale", required_argument, NULL, 's'}, {"fit", required_argument, NULL, 'f'},                \
    {"grades", required_argument, NULL, 'g'}, {"dense", no_argument, NULL, 'A'},                   \
    PLATE_OPTIONS, MORPH_OPTIONS, RUNNING_OPTIONS
/* clang-format on */
#define RAISING_HELP                                                                               \
    "  --distance MM      from the lens straight down to the plate's plane, and\n"                 \
    "  --height MM        of the animal above it: a thick animal reads long without them\n"
#define MEASURING_HELP                                                                             \
    "  --model FILE       a model or a folder of them; may be repeated. Shrimp have a default\n"   \
    "  --threshold        no network: for animals that lie apart on a plain background\n"          \
    "  --scale SCALE      adds millimetres: mm per pixel, or a file from `decapod calibrate`\n"    \
    "  --plate MM         or finds a square plate with this side in every photo\n" RAISING_HELP    \
    "  --fit FILE         adds the estimates of a fit from `decapod fit`; may be repeated\n"       \
    "  --grades LIMITS    adds a grade: by weight for 20,30,45, or as in length_mm=80,100\n"       \
    "  --dense            computes all of each network, for the same rows\n" MORPH_HELP

typedef struct {
    const char *model_paths[DP_MAX_MODELS], *fit_paths[DP_MAX_FITS], *scale_path, *graded_column;
    int model_count;
    bool threshold;
    dp_measure_options options;
    dp_grades grades; /* without limits unless asked for */
    cli_morph morph;

    char *starter_path;
    dp_fit *fits[DP_MAX_FITS];
    dp_measurer *measurer;
} cli_measuring;

/* Each takes one of its options; false, after a message, for a bad value or any other option. */
bool cli_plate_option(int option, double *plate_mm, dp_raising *raised);
bool cli_measuring_option(int option, cli_measuring *setup);

/* Opens the files and makes the measurer. Close it even after a failure. */
dp_status cli_measuring_open(cli_measuring *setup, const char *species, dp_error *err);
void cli_measuring_close(cli_measuring *setup);

/* Keeps outputs off those files. */
dp_status cli_measuring_protect(const cli_measuring *setup, dp_error *err);

/* All that its rows depend on, for a journal; NULL without memory. */
json_t *cli_measuring_settings(const cli_measuring *setup);

#endif
