#include "nets/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "nets/species/species.h"
#include "regress/csv_write.h"

static const dp_species *const SPECIES[] = {&dp_crayfish};

struct dp_measurer {
    const dp_species *species;
    dp_measure_options options;
    dp_trace trace;
    dp_runner *runner;
    dp_row_layout layout;
    int features[DP_MAX_FITS][DP_MAX_COLUMNS]; /* the column of each fit's each feature */
};

static int find_column(const dp_row_layout *layout, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (strcasecmp(layout->names[i], name) == 0)
            return i;
    return -1;
}

static dp_status add_column(dp_row_layout *layout, const char *stem, const char *ending,
                            dp_error *err)
{
    char *name;
    if (layout->count == DP_MAX_COLUMNS)
        return dp_fail(err, DP_BAD_ARGUMENT, "a row cannot hold over %d values", DP_MAX_COLUMNS);
    if (asprintf(&name, "%s%s", stem, ending) < 0)
        return dp_out_of_memory(err);
    layout->names[layout->count++] = name;
    if (find_column(layout, layout->count - 1, name) >= 0)
        return dp_fail(err, DP_BAD_DATA, "another fit estimates %s already", stem);
    return DP_OK;
}

static dp_status add_fit(dp_measurer *measurer, int index, dp_error *err)
{
    dp_row_layout *layout = &measurer->layout;
    const dp_fit *fit = measurer->options.fits[index];
    const char *kind = dp_fit_kind_column(fit);
    if (kind && strcasecmp(kind, layout->kind) != 0)
        return dp_fail(err, DP_BAD_DATA,
                       "it picks its model by %s, which a photo does not tell; use `predict` on a "
                       "table that has that column",
                       kind);
    for (int i = 0; i < dp_fit_feature_count(fit); i++) {
        const char *name = dp_fit_feature(fit, i);
        int column = i < DP_MAX_COLUMNS ? find_column(layout, layout->first_estimate, name) : -1;
        if (column < 0)
            return dp_fail(err, DP_BAD_DATA, "it reads %s, which is not measured%s", name,
                           strstr(name, "_mm") && !measurer->options.mm_per_px ? " without a scale"
                                                                               : "");
        measurer->features[index][i] = column;
    }
    for (int i = 0; i < dp_fit_target_count(fit); i++) {
        DP_TRY(add_column(layout, dp_fit_target(fit, i), "_fit", err));
        DP_TRY(add_column(layout, dp_fit_target(fit, i), "_low", err));
        DP_TRY(add_column(layout, dp_fit_target(fit, i), "_high", err));
    }
    return DP_OK;
}

static dp_status name_columns(dp_measurer *measurer, dp_error *err)
{
    static const char *const IN_PIXELS[] = {"", "_px", "_px"}, *const IN_MM[] = {"", "_mm", "_mm2"};
    const dp_species *species = measurer->species;
    const dp_quantity *end = species->quantities + species->quantity_count;
    dp_row_layout *layout = &measurer->layout;
    for (const dp_quantity *q = species->quantities; q < end; q++)
        DP_TRY(add_column(layout, q->name, IN_PIXELS[q->dimension], err));
    for (const dp_quantity *q = species->quantities; q < end; q++)
        if (q->dimension && measurer->options.mm_per_px)
            DP_TRY(add_column(layout, q->name, IN_MM[q->dimension], err));
    layout->first_estimate = layout->count;
    for (int i = 0; i < measurer->options.fit_count; i++) {
        dp_status status = add_fit(measurer, i, err);
        if (status != DP_OK)
            return dp_fail_in(err, status, "the fit for %s",
                              dp_fit_target(measurer->options.fits[i], 0));
    }
    return DP_OK;
}

static dp_status set_up(dp_measurer *measurer, dp_error *err)
{
    const dp_measure_options *options = &measurer->options;
    for (int i = 0; i < DP_COUNT(SPECIES) && options->species; i++)
        if (strcasecmp(SPECIES[i]->name, options->species) == 0)
            measurer->species = SPECIES[i];
    if (!measurer->species)
        return dp_fail(err, DP_BAD_ARGUMENT, "'%s' is not a species that decapod measures; try %s",
                       options->species ? options->species : "", SPECIES[0]->name);
    if (!(options->mm_per_px >= 0 && isfinite(options->mm_per_px)) ||
        !dp_within(options->fit_count, DP_MAX_FITS + 1))
        return dp_fail(err, DP_BAD_ARGUMENT, "the scale or the number of fits is out of range");
    const dp_model_info *model = options->model ? dp_model_describe(options->model) : NULL;
    if (model && model->role != DP_SEGMENTER)
        return dp_fail(err, DP_BAD_DATA, "measuring %s takes a segmenter; this model's role is %s",
                       measurer->species->name, model->role_name);

    if (options->running.trace)
        measurer->trace = *options->running.trace;
    measurer->layout.kind = measurer->species->kind_column;
    measurer->layout.method = model ? model->hash : "threshold";
    DP_TRY(name_columns(measurer, err));
    return model ? dp_runner_create(options->model, &options->running, &measurer->runner, err)
                 : DP_OK;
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
    for (int i = 0; i < measurer->layout.count; i++)
        free((char *)measurer->layout.names[i]);
    dp_runner_free(measurer->runner);
    free(measurer);
}

const dp_row_layout *dp_measurer_layout(const dp_measurer *measurer)
{
    return &measurer->layout;
}

static void apply_scale(const dp_species *species, double mm_per_px, double *values)
{
    double *next = values + species->quantity_count;
    for (int i = 0; i < species->quantity_count; i++)
        if (species->quantities[i].dimension)
            *next++ =
                values[i] * mm_per_px * (species->quantities[i].dimension == 2 ? mm_per_px : 1);
}

/* Fits read the features as a table prints them, so `predict` gives the same grams later. */
static dp_status apply_fits(const dp_measurer *measurer, const dp_image *photo, dp_animal *animal,
                            dp_error *err)
{
    const dp_measure_options *options = &measurer->options;
    dp_provenance source = {photo->width, photo->height, options->mm_per_px,
                            measurer->layout.method};
    double *next = animal->values + measurer->layout.first_estimate, features[DP_MAX_COLUMNS];
    for (int i = 0; i < options->fit_count; i++) {
        const dp_fit *fit = options->fits[i];
        for (int k = 0; k < dp_fit_feature_count(fit); k++)
            features[k] = dp_csv_rounded(animal->values[measurer->features[i][k]]);
        for (int target = 0; target < dp_fit_target_count(fit); target++) {
            dp_estimate estimate;
            const char *kind = dp_fit_kind_column(fit) ? animal->kind : NULL;
            DP_TRY(dp_fit_apply(fit, target, kind, features, &source, &estimate, err));
            dp_estimate_add_doubt(&estimate, animal->doubt, sizeof animal->doubt);
            *next++ = estimate.value;
            *next++ = estimate.low;
            *next++ = estimate.high;
        }
    }
    return DP_OK;
}

dp_status dp_measure(dp_measurer *measurer, const dp_image *photo, dp_animals *out, dp_error *err)
{
    *out = (dp_animals){0};
    const dp_trace *trace = &measurer->trace;
    dp_status status = measurer->species->measure(measurer->runner, photo, trace, out, err);
    for (int i = 0; i < out->count && status == DP_OK; i++) {
        double *values = out->items[i].values;
        dp_stage_begin(trace, "regression");
        if (measurer->options.mm_per_px)
            apply_scale(measurer->species, measurer->options.mm_per_px, values);
        status = apply_fits(measurer, photo, &out->items[i], err);
        dp_stage_end(trace, "regression", values, measurer->layout.count * sizeof *values);
    }
    if (status != DP_OK)
        dp_animals_free(out);
    return status;
}

dp_status dp_measure_file(dp_measurer *measurer, const char *path, dp_image *photo, dp_animals *out,
                          dp_error *err)
{
    *photo = (dp_image){0};
    *out = (dp_animals){0};
    dp_stage_begin(&measurer->trace, "decode");
    dp_status status = dp_image_load(path, photo, err);
    dp_stage_end(&measurer->trace, "decode", photo->pixels, photo->stride * photo->height);
    DP_TRY(status);
    status = dp_measure(measurer, photo, out, err);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}

void dp_animals_free(dp_animals *animals)
{
    for (int i = 0; i < animals->count; i++)
        dp_outline_free(&animals->items[i].outline);
    free(animals->items);
    *animals = (dp_animals){0};
}
