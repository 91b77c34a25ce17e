#include "tools/cli/measure/morph.h"

#include <stdlib.h>
#include <strings.h>

#include "nets/species/morph.h"
#include "tools/cli/batch/journal.h"
#include "tools/cli/common/inputs.h"

bool cli_morph_option(int option, cli_morph *morph)
{
    const char **path = option == 'D'   ? &morph->depth_place
                        : option == 'K' ? &morph->intrinsics_path
                        : option == 'N' ? &morph->entries_path
                                        : NULL;
    if (path)
        *path = optarg;
    return path || (option == 'U' && cli_number(1e-6, 1e6, &morph->depth_unit_mm));
}

dp_status cli_morph_open(cli_morph *morph, dp_measure_options *options, dp_error *err)
{
    bool needs_depth = morph->intrinsics_path || morph->depth_unit_mm;
    if ((needs_depth || morph->depth_place || morph->entries_path) &&
        strcasecmp(options->species, "morph") != 0)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "--depth, --depth-unit, --intrinsics and --entries are for morph");
    if (needs_depth && !morph->depth_place)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "--intrinsics and --depth-unit go with --depth FOLDER");
    options->tagged = morph->entries_path;
    if (!morph->intrinsics_path)
        return DP_OK;
    if (!morph->depth_unit_mm)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "--intrinsics takes --depth-unit MM: 1 if the maps count in millimetres, "
                       "1000 if in metres");
    options->camera = &morph->camera;
    options->depth_unit_mm = morph->depth_unit_mm;
    return dp_intrinsics_load(morph->intrinsics_path, &morph->camera, err);
}

void cli_morph_close(cli_morph *morph)
{
    cli_depth_maps_free(&morph->maps);
    dp_entries_free(morph->entries);
    free(morph->rows);
    json_decref(morph->words);
}

dp_status cli_morph_match(cli_morph *morph, cli_photos *photos, dp_error *err)
{
    if (morph->depth_place)
        DP_TRY(cli_depth_maps_list(morph->depth_place, photos, &morph->maps, err));
    DP_TRY(cli_protect_all(morph->maps.files.paths, morph->maps.files.count, err));
    DP_TRY(cli_protect(morph->intrinsics_path, err));
    DP_TRY(cli_protect(morph->entries_path, err));
    if (!morph->entries_path)
        return DP_OK;
    return dp_entries_read(morph->entries_path, (const char *const *)photos->paths, photos->count,
                           &morph->entries, err);
}

static const dp_entry *entry_of(const cli_morph *morph, int index)
{
    return morph->entries ? dp_entry_of(morph->entries, index) : NULL;
}

dp_status cli_morph_measure(const cli_morph *morph, dp_measurer *measurer, int index, dp_shot shot,
                            dp_animals *out, dp_error *err)
{
    *out = (dp_animals){0};
    dp_depth_map map = {0};
    if (morph->depth_place)
        DP_TRY(cli_depth_map_for(&morph->maps, shot.name, shot.photo, &map, err));
    shot.depths = map.values ? &map : NULL;
    shot.entry = entry_of(morph, index);
    dp_status status = dp_measure_shot(measurer, &shot, out, err);
    dp_depth_map_free(&map);
    return status;
}

uint64_t cli_morph_key(const cli_morph *morph, int index, const char *photo, uint64_t key)
{
    const dp_entry *entry = entry_of(morph, index);
    if (entry) {
        key = cli_key_with_text(cli_key_with_text(key, entry->view), entry->rostrum);
        key = cli_key_with_text(cli_key_with_text(key, entry->animal), entry->doubt);
    }
    return cli_key_with_file(key, cli_depth_map_path(&morph->maps, photo));
}

const char *cli_morph_animal(const cli_morph *morph, int index)
{
    const dp_entry *entry = entry_of(morph, index);
    return entry ? entry->animal : NULL;
}

/* A copy that lasts as long as the rows, or NULL without memory. */
static const char *lasting(cli_morph *morph, const char *word)
{
    morph->words = morph->words ? morph->words : json_object();
    if (!json_object_get(morph->words, word))
        json_object_set_new_nocheck(morph->words, word, json_string_nocheck(word));
    return json_string_value(json_object_get(morph->words, word));
}

dp_status cli_morph_keep(cli_morph *morph, const dp_animals *animals, dp_error *err)
{
    if (!morph->entries || !animals->count || !animals->items->kinds[DP_TAG])
        return DP_OK;
    if (morph->row_count == morph->room) {
        int room = morph->room * 2 + 16;
        dp_animal *rows = reallocarray(morph->rows, (size_t)room, sizeof *rows);
        if (!rows)
            return dp_out_of_memory(err);
        morph->rows = rows;
        morph->room = room;
    }
    dp_animal row = *animals->items;
    row.figure = (dp_figure){0};
    for (int i = 0; i < DP_MAX_KINDS; i++)
        if (!(row.kinds[i] = lasting(morph, row.kinds[i] ? row.kinds[i] : "")))
            return dp_out_of_memory(err);
    morph->rows[morph->row_count++] = row;
    return DP_OK;
}
