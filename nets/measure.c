#include "nets/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/shape/plane.h"
#include "nets/measurer_state.h"
#include "nets/notes.h"
#include "regress/csv_write.h"

static const dp_species *const SPECIES[] = {
    &dp_crayfish,
    &dp_crab,
    &dp_shrimp,
    &dp_morph,
};

const char *dp_species_name(int index)
{
    return dp_within(index, DP_COUNT(SPECIES)) ? SPECIES[index]->name : NULL;
}

static dp_status check_options(const dp_measure_options *options, dp_error *err)
{
    double mm_per_px = options->scale.mm_per_px;
    if (!(mm_per_px >= 0 && options->plate_mm >= 0 && isfinite(mm_per_px + options->plate_mm)) ||
        !dp_within(options->fit_count, DP_MAX_FITS + 1))
        return dp_fail(err, DP_BAD_ARGUMENT, "the scale or the number of fits is out of range");
    if (mm_per_px && options->plate_mm)
        return dp_fail(err, DP_BAD_ARGUMENT, "give a scale or a plate, not both");
    if ((options->raised.distance_mm || options->raised.height_mm) && !options->plate_mm)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "a distance and a height go with a plate, or into `decapod calibrate`");
    return dp_raising_check(options->raised, err);
}

static dp_status set_up(dp_measurer *measurer, dp_error *err)
{
    const dp_measure_options *options = &measurer->options;
    const dp_species *species = NULL;
    for (int i = 0; i < DP_COUNT(SPECIES) && options->species; i++)
        if (strcasecmp(SPECIES[i]->name, options->species) == 0)
            species = measurer->species = SPECIES[i];
    if (!species)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "'%s' is not a species that decapod measures; try crayfish, crab, shrimp or "
                       "morph",
                       options->species ? options->species : "");
    DP_TRY(check_options(options, err));
    if (options->camera && !(species->takes_depths && options->depth_unit_mm > 0))
        return dp_fail(err, DP_BAD_ARGUMENT, "a camera is for morph, and takes the unit of depth");
    dp_status status = dp_networks_open(&measurer->networks, options->models, species->tasks,
                                        species->task_count, &options->running, err);
    if (status == DP_OK && species->check)
        status = species->check(&measurer->networks, err);
    if (status != DP_OK)
        return dp_fail_in(err, status, "measuring %s", species->name);
    return dp_row_plan_make(species, options, &measurer->rows, err);
}

dp_status dp_measurer_create(const dp_measure_options *options, dp_measurer **out, dp_error *err)
{
    if (!(*out = calloc(1, sizeof **out)))
        return dp_out_of_memory(err);
    (*out)->options = *options;
    dp_status status = set_up(*out, err);
    if (status != DP_OK) {
        dp_measurer_free(*out);
        *out = NULL;
    }
    return status;
}

void dp_measurer_free(dp_measurer *measurer)
{
    if (!measurer)
        return;
    dp_row_plan_free(&measurer->rows);
    dp_networks_close(&measurer->networks);
    free(measurer);
}

const dp_row_layout *dp_measurer_layout(const dp_measurer *measurer)
{
    return &measurer->rows.layout;
}

static dp_status find_scale(const dp_measurer *measurer, const dp_image *photo, dp_scale *out,
                            dp_error *err)
{
    const dp_measure_options *options = &measurer->options;
    *out = options->scale;
    if (!options->plate_mm)
        return dp_scale_check(out, photo, err);
    dp_stage_begin(&measurer->networks.trace, "plate");
    dp_status status = dp_scale_from_plate(photo, options->plate_mm, options->raised, out, err);
    dp_end_with_points(&measurer->networks.trace, "plate", out->corners, status == DP_OK ? 4 : 0);
    return status;
}

/* A homography bends lengths, so the figure is mapped first and measured again. */
static dp_status size_in_mm(const dp_species *species, const dp_scale *scale, dp_animal *animal,
                            double *values, dp_error *err)
{
    const dp_figure *figure = &animal->figure;
    int corners = figure->outline.count, count = corners + figure->point_count;
    dp_point *points = malloc(((size_t)count + 1) * sizeof *points);
    if (!points)
        return dp_out_of_memory(err);
    bool on_plane = true;
    double farthest = 0;
    for (int i = 0; i < count; i++) {
        dp_point pixel = i < corners ? figure->outline.points[i] : figure->points[i - corners];
        points[i] = dp_scale_map(scale, pixel);
        on_plane &= isnan(points[i].x) == isnan(pixel.x);
        farthest = dp_fmax(farthest, dp_length(points[i]));
    }
    if (farthest > dp_scale_reach(scale))
        dp_doubt(animal, "too far from a plate of that size");
    dp_figure mapped = {
        {points, corners, 0}, points + corners, figure->point_count, figure->variant};
    dp_status status = on_plane ? species->size(&mapped, values, err)
                                : dp_fail(err, DP_BAD_DATA, "an animal is off the plate's plane");
    free(points);
    return status;
}

static dp_status apply_scale(const dp_species *species, const dp_scale *scale, dp_animal *animal,
                             dp_error *err)
{
    double sizes[DP_MAX_COLUMNS], *twin = animal->values + species->quantity_count;
    for (int i = 0; i < species->quantity_count; i++) {
        sizes[i] = animal->values[i];
        for (int power = 0; power < species->quantities[i].dimension; power++)
            sizes[i] *= scale->mm_per_px;
    }
    if (scale->has_plate)
        DP_TRY(size_in_mm(species, scale, animal, sizes, err));
    for (int i = 0; i < species->quantity_count; i++)
        *(species->quantities[i].dimension ? twin++ : &animal->values[i]) = sizes[i];
    return DP_OK;
}

static dp_provenance provenance_of(const dp_scene *scene)
{
    return (dp_provenance){scene->photo->width, scene->photo->height, scene->scale->mm_per_px,
                           scene->layout->method};
}

static void doubt_resized(const dp_scene *scene, dp_animal *animal)
{
    dp_provenance source = provenance_of(scene), usual = source;
    usual.image_width = scene->shot->usual_width;
    usual.image_height = scene->shot->usual_height;
    if (!scene->scale->has_plate && dp_seems_resized(&usual, &source))
        dp_doubt(animal, "resized? most photos with this scale are %dx%d", usual.image_width,
                 usual.image_height);
}

/* Fits read the features as a table prints them, so `predict` gives the same grams later. */
static dp_status apply_fits(const dp_measurer *measurer, const dp_scene *scene, dp_animal *animal,
                            dp_error *err)
{
    const dp_row_plan *rows = &measurer->rows;
    dp_provenance source = provenance_of(scene);
    double *next = animal->values + rows->layout.first_estimate, features[DP_MAX_COLUMNS];
    for (int i = 0; i < measurer->options.fit_count; i++) {
        const dp_fit *fit = measurer->options.fits[i];
        const char *kind = rows->kinds[i] < 0 ? NULL : animal->kinds[rows->kinds[i]];
        dp_note_text(scene->trace, "fit", dp_fit_hash(fit));
        for (int k = 0; k < dp_fit_feature_count(fit); k++)
            features[k] = dp_csv_rounded(animal->values[rows->features[i][k]]);
        for (int target = 0; target < dp_fit_target_count(fit); target++) {
            dp_estimate estimate;
            DP_TRY(dp_fit_apply(fit, target, kind, features, &source, &estimate, err));
            dp_estimate_add_doubt(&estimate, animal->doubt, sizeof animal->doubt);
            *next++ = estimate.value;
            *next++ = estimate.low;
            *next++ = estimate.high;
        }
    }
    return DP_OK;
}

static void end_with_values(const dp_trace *trace, const char *stage, const dp_row_layout *layout,
                            const dp_animal *animal, int first, int end)
{
    for (int i = first; i < end; i++)
        dp_note(trace, layout->names[i], animal->values[i]);
    dp_stage_end(trace, stage, NULL, 0);
}

static dp_status measure_animal(const dp_measurer *measurer, const dp_scene *scene,
                                dp_animal *animal, dp_error *err)
{
    const dp_species *species = measurer->species;
    const dp_row_layout *layout = &measurer->rows.layout;
    const dp_trace *trace = scene->trace;
    if (layout->spans) {
        dp_stage_begin(trace, "figure");
        dp_end_with_points(trace, "figure", animal->figure.points, animal->figure.point_count);
    }
    dp_stage_begin(trace, "features");
    dp_status status = species->size(&animal->figure, animal->values, err);
    for (int i = 0; i < DP_MAX_KINDS && layout->kinds[i]; i++)
        dp_note_text(trace, layout->kinds[i], animal->kinds[i]);
    end_with_values(trace, "features", layout, animal, 0, species->quantity_count);
    DP_TRY(status);

    if (scene->scale->mm_per_px) {
        doubt_resized(scene, animal);
        dp_stage_begin(trace, "millimetres");
        status = apply_scale(species, scene->scale, animal, err);
        end_with_values(trace, "millimetres", layout, animal, species->quantity_count,
                        layout->first_in_space);
        DP_TRY(status);
    }
    dp_stage_begin(trace, "in space");
    end_with_values(trace, "in space", layout, animal, layout->first_in_space,
                    layout->first_estimate);
    dp_stage_begin(trace, "regression");
    status = apply_fits(measurer, scene, animal, err);
    end_with_values(trace, "regression", layout, animal, layout->first_estimate, layout->count);
    dp_stage_begin(trace, "row");
    dp_note_text(trace, *animal->doubt ? "check" : "status", *animal->doubt ? animal->doubt : "ok");
    dp_stage_end(trace, "row", NULL, 0);
    return status;
}

dp_status dp_measure_shot(dp_measurer *measurer, const dp_shot *shot, dp_animals *out,
                          dp_error *err)
{
    *out = (dp_animals){0};
    dp_scene scene = {shot,
                      shot->photo,
                      &out->scale,
                      &measurer->options,
                      &measurer->networks,
                      &measurer->networks.trace,
                      &measurer->rows.layout};
    dp_status status = find_scale(measurer, shot->photo, &out->scale, err);
    if (status == DP_OK) {
        dp_stage_begin(scene.trace, "scale");
        dp_end_with_scale(scene.trace, "scale", &out->scale);
        status = measurer->species->find(&scene, out, err);
    }
    for (int i = 0; i < out->count && status == DP_OK; i++) {
        dp_note_animal(scene.trace, i);
        status = measure_animal(measurer, &scene, &out->items[i], err);
    }
    dp_note_animal(scene.trace, -1);
    if (status != DP_OK)
        dp_animals_free(out);
    return status;
}

dp_status dp_measure(dp_measurer *measurer, const dp_image *photo, dp_animals *out, dp_error *err)
{
    return dp_measure_shot(measurer, &(dp_shot){.photo = photo}, out, err);
}

dp_status dp_measure_file(dp_measurer *measurer, const char *path, dp_image *photo, dp_animals *out,
                          dp_error *err)
{
    *photo = (dp_image){0};
    *out = (dp_animals){0};
    dp_begin_decoding(&measurer->networks.trace, path);
    dp_status status = dp_image_load(path, photo, err);
    dp_end_with_photo(&measurer->networks.trace, "decode", photo);
    DP_TRY(status);
    status = dp_measure_shot(measurer, &(dp_shot){photo, .name = path}, out, err);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}
