#include "tools/cli/measure/measuring.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/batch/journal.h"
#include "tools/cli/common/inputs.h"
#include "tools/cli/common/json_lines.h"
#include "tools/cli/measure/starter.h"

static const double LONGEST_MM = 1e5;

bool cli_plate_option(int option, double *plate_mm, dp_raising *raised)
{
    switch (option) {
    case 'p':
        return cli_number(1, LONGEST_MM, plate_mm);
    case 'd':
        return cli_number(1, LONGEST_MM, &raised->distance_mm);
    case 'h':
        return cli_number(0, LONGEST_MM, &raised->height_mm);
    default:
        return false;
    }
}

static bool read_scale(cli_measuring *setup)
{
    char *end;
    (void)strtod(optarg, &end);
    setup->scale_path = *end && access(optarg, F_OK) == 0 ? optarg : NULL;
    if (!*end)
        return cli_number(1e-6, 1e3, &setup->options.scale.mm_per_px);
    return setup->scale_path ||
           !cli_refuse("--scale takes a number such as 0.25 or a file, and '%s' is neither",
                       optarg);
}

static bool read_grades(cli_measuring *setup)
{
    char *equals = strrchr(optarg, '=');
    setup->graded_column = equals ? optarg : NULL;
    if (equals) {
        *equals = '\0';
        optarg = equals + 1;
    }
    setup->grades.limit_count = cli_numbers(1, DP_MAX_LIMITS, "20,30,45", setup->grades.limits);
    return setup->grades.limit_count;
}

bool cli_measuring_option(int option, cli_measuring *setup)
{
    dp_measure_options *options = &setup->options;
    switch (option) {
    case 'm':
        return cli_add_path(setup->model_paths, &setup->model_count, DP_MAX_MODELS, "--model");
    case 'f':
        return cli_add_path(setup->fit_paths, &options->fit_count, DP_MAX_FITS, "--fit");
    case 't':
        return setup->threshold = true;
    case 'A':
        return options->running.dense = true;
    case 's':
        return read_scale(setup);
    case 'g':
        return read_grades(setup);
    default:
        return cli_plate_option(option, &options->plate_mm, &options->raised) ||
               cli_morph_option(option, &setup->morph) ||
               cli_running_option(option, &options->running);
    }
}

dp_status cli_measuring_open(cli_measuring *setup, const char *species, dp_error *err)
{
    dp_measure_options *options = &setup->options;
    options->species = species;
    if (setup->threshold && setup->model_count)
        return dp_fail(err, DP_BAD_ARGUMENT, "give either --model FILE or --threshold, not both");
    if (!setup->threshold && !setup->model_count) {
        DP_TRY(cli_starter_model(species, &setup->starter_path, err));
        setup->model_paths[setup->model_count++] = setup->starter_path;
    }
    if (setup->model_count)
        DP_TRY(dp_shelf_open(setup->model_paths, setup->model_count, &options->models, err));
    if (setup->scale_path)
        DP_TRY(dp_scale_load(setup->scale_path, &options->scale, err));
    for (int i = 0; i < options->fit_count; i++) {
        DP_TRY(dp_fit_open(setup->fit_paths[i], &setup->fits[i], err));
        options->fits[i] = setup->fits[i];
    }
    DP_TRY(cli_morph_open(&setup->morph, options, err));
    DP_TRY(dp_measurer_create(options, &setup->measurer, err));
    if (!setup->grades.limit_count)
        return DP_OK;
    return dp_grades_prepare(&setup->grades, dp_measurer_layout(setup->measurer),
                             setup->graded_column, err);
}

void cli_measuring_close(cli_measuring *setup)
{
    dp_measurer_free(setup->measurer);
    for (int i = 0; i < setup->options.fit_count; i++)
        dp_fit_free(setup->fits[i]);
    cli_morph_close(&setup->morph);
    dp_shelf_free(setup->options.models);
    free(setup->starter_path);
}

dp_status cli_measuring_protect(const cli_measuring *setup, dp_error *err)
{
    for (int i = 0; i < dp_shelf_count(setup->options.models); i++)
        DP_TRY(cli_protect(dp_shelf_path(setup->options.models, i), err));
    for (int i = 0; i < setup->options.fit_count; i++)
        DP_TRY(cli_protect(setup->fit_paths[i], err));
    return cli_protect(setup->scale_path, err);
}

json_t *cli_measuring_settings(const cli_measuring *setup)
{
    const dp_measure_options *options = &setup->options;
    const dp_scale *scale = &options->scale;
    const dp_grades *grades = &setup->grades;
    const cli_morph *morph = &setup->morph;
    json_t *fits = json_array();
    for (int i = 0; i < options->fit_count; i++)
        cli_json_append(&fits, json_string(dp_fit_hash(setup->fits[i])));
    json_t *settings =
        json_pack("{s:s, s:s, s:o, s:[io]}", "the species", options->species, "--model",
                  dp_measurer_layout(setup->measurer)->method, "--fit", fits, "--grades",
                  grades->column, cli_setting_of(grades->limits, sizeof grades->limits));
    cli_json_merge(&settings,
                   json_pack("{s:[fiio], s:f, s:f, s:f}", "--scale", scale->mm_per_px,
                             scale->image_width, scale->image_height,
                             cli_setting_of(scale->homography, sizeof scale->homography), "--plate",
                             options->plate_mm, "--distance", options->raised.distance_mm,
                             "--height", options->raised.height_mm));
    cli_json_merge(&settings, json_pack("{s:b, s:o, s:f, s:o}", "--entries", options->tagged,
                                        "--depth", cli_json_text(morph->depth_place),
                                        "--depth-unit", morph->depth_unit_mm, "--intrinsics",
                                        cli_setting_of(&morph->camera, sizeof morph->camera)));
    return settings;
}
