/* What `measure morph` reads beside the photos, and the rows that it adds after theirs. */
#ifndef DP_CLI_MORPH_H
#define DP_CLI_MORPH_H

#include <jansson.h>

#include "nets/decapod.h"
#include "tools/cli/cli.h"
#include "tools/cli/common/depth_maps.h"

/* clang-format off */
#define MORPH_OPTIONS                                                                              \
    {"depth", required_argument, NULL, 'D'}, {"depth-unit", required_argument, NULL, 'U'},         \
    {"intrinsics", required_argument, NULL, 'K'}, {"entries", required_argument, NULL, 'N'}
/* clang-format on */
#define MORPH_HELP                                                                                 \
    "  --entries TABLE    for morph: each photo's view, rostrum and animal, as you noted them\n"   \
    "  --depth FOLDER     for morph: each photo's depth map, as .npy or 16-bit PNG\n"              \
    "  --intrinsics FILE  adds distances in space, from the colour camera's JSON and\n"            \
    "  --depth-unit MM    what 1 stands for in the maps: 1000 for metres\n"

typedef struct {
    const char *depth_place, *intrinsics_path, *entries_path;
    double depth_unit_mm;

    dp_intrinsics camera;
    cli_depth_maps maps;
    dp_entries *entries;
    dp_animal *rows; /* of the photos whose entry names an animal, without their figures */
    int row_count, room;
    json_t *words; /* the rows' kinds */
} cli_morph;

/* Takes one of those options; false for any other or, after a message, for a bad value. */
bool cli_morph_option(int option, cli_morph *morph);

/* Completes the measurer's options. */
dp_status cli_morph_open(cli_morph *morph, dp_measure_options *options, dp_error *err);
void cli_morph_close(cli_morph *morph);

/* Finds and protects each photo's map and entry, and takes the maps off the list of photos. */
dp_status cli_morph_match(cli_morph *morph, cli_photos *photos, dp_error *err);

/* As dp_measure_shot, with the map and entry of the list's photo `index`; for any species. */
dp_status cli_morph_measure(const cli_morph *morph, dp_measurer *measurer, int index, dp_shot shot,
                            dp_animals *out, dp_error *err);

/* Mixes that map and entry into a journal's key. */
uint64_t cli_morph_key(const cli_morph *morph, int index, const char *photo, uint64_t key);

/* The animal that the photo's entry names, or NULL. */
const char *cli_morph_animal(const cli_morph *morph, int index);

/* Copies a photo's row, if its entry names an animal. */
dp_status cli_morph_keep(cli_morph *morph, const dp_animals *animals, dp_error *err);

#endif
