/* Applying a stored fit. */
#include "regress/fit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "regress/fit_file.h"
#include "regress/text.h"

/* As a share of the fitted range: the next animal is often a hair larger than the largest yet. */
static const double RANGE_SLACK = 0.05;
static const double SCALE_SLACK = 1e-3;

void dp_fit_free(dp_fit *fit)
{
    if (!fit)
        return;
    for (dp_target *target = fit->targets; target < fit->targets + fit->target_count; target++) {
        for (int i = 0; i < target->model_count; i++) {
            free(target->models[i].kind);
            dp_predictor_clear(&target->models[i].predictor);
        }
        free(target->models);
        free(target->name);
    }
    for (int i = 0; i < fit->feature_count; i++)
        free(fit->features[i]);
    free(fit->kind_column);
    free(fit->method);
    free(fit);
}

dp_status dp_fit_keep(const char *text, char **out, dp_error *err)
{
    *out = text ? strdup(text) : NULL;
    return text && !*out ? dp_out_of_memory(err) : DP_OK;
}

dp_status dp_fit_add_feature(dp_fit *fit, const char *name, int *index, dp_error *err)
{
    for (*index = 0; *index < fit->feature_count; ++*index)
        if (dp_same_name(name, fit->features[*index]))
            return DP_OK;
    if (*index == DP_MAX_FEATURES)
        return dp_fail(err, DP_BAD_FILE, "more than %d features", DP_MAX_FEATURES);
    char *kept = fit->features[fit->feature_count++] = strdup(name);
    if (!kept)
        return dp_out_of_memory(err);
    /* Back to the spelling of `measure`, whatever a spreadsheet made of the heading. */
    if (dp_is_in_pixels(name) || dp_is_shape(name) || dp_name_ends_with(name, "_mm") ||
        dp_name_ends_with(name, "_mm2"))
        for (char *letter = kept; *letter; letter++)
            *letter = dp_name_letter(*letter);
    return DP_OK;
}

const char *dp_fit_hash(const dp_fit *fit)
{
    return fit->hash;
}

int dp_fit_target_count(const dp_fit *fit)
{
    return fit->target_count;
}

const char *dp_fit_target(const dp_fit *fit, int index)
{
    return fit->targets[index].name;
}

int dp_fit_feature_count(const dp_fit *fit)
{
    return fit->feature_count;
}

const char *dp_fit_feature(const dp_fit *fit, int index)
{
    return fit->features[index];
}

const char *dp_fit_kind_column(const dp_fit *fit)
{
    return fit->kind_column;
}

bool dp_is_in_pixels(const char *column)
{
    return dp_name_ends_with(column, "_px") && !dp_same_name(column, "mm_per_px");
}

bool dp_is_shape(const char *column)
{
    return dp_same_name(column, "aspect") || dp_same_name(column, "compactness");
}

bool dp_is_own_size(const char *feature, const char *target)
{
    static const char *const units[] = {"", "_mm", "_cm", "_in", NULL};
    if (!dp_is_in_pixels(feature) && !dp_name_ends_with(feature, "_mm"))
        return false;
    size_t stem = strlen(feature) - strlen("_px"), same = 0;
    while (same < stem && dp_name_letter(feature[same]) == dp_name_letter(target[same]))
        same++;
    return same == stem && dp_name_among(target + stem, units);
}

typedef struct {
    double longer, shorter;
} sides;

/* A quarter turn changes nothing. */
static sides sides_of(const dp_provenance *photo)
{
    return (sides){dp_max(photo->image_width, photo->image_height),
                   dp_min(photo->image_width, photo->image_height)};
}

bool dp_seems_resized(const dp_provenance *usual, const dp_provenance *found)
{
    sides a = sides_of(usual), b = sides_of(found);
    bool one_scale = fabs(found->mm_per_px - usual->mm_per_px) < SCALE_SLACK * usual->mm_per_px;
    return one_scale && a.shorter > 0 && b.shorter > 0 &&
           fabs(a.longer - b.longer) > a.longer / 100 &&
           fabs(a.longer * b.shorter - b.longer * a.shorter) <= dp_fmax(a.longer, b.longer);
}

dp_status dp_same_pixels(const dp_provenance *expected, const dp_provenance *found, dp_error *err)
{
    sides a = sides_of(expected), b = sides_of(found);
    if (a.shorter > 0 && b.shorter > 0 && (a.longer != b.longer || a.shorter != b.shorter))
        return dp_fail(err, DP_BAD_DATA, "the fit is on pixels of %dx%d photos, not of %dx%d",
                       expected->image_width, expected->image_height, found->image_width,
                       found->image_height);
    double scale = found->mm_per_px, wanted = expected->mm_per_px;
    if (scale > 0 && wanted > 0 && fabs(scale - wanted) > SCALE_SLACK * wanted)
        return dp_fail(err, DP_BAD_DATA, "the fit is on pixels of %s mm, not of %s mm",
                       dp_print_number(wanted, 5).text, dp_print_number(scale, 5).text);
    return DP_OK;
}

/* Takes the three parts of a sentence. */
static void doubt(dp_estimate *estimate, const char *before, const char *name, const char *after)
{
    char sentence[sizeof estimate->doubt];
    snprintf(sentence, sizeof sentence, "%s%s%s", before, name, after);
    dp_append(estimate->doubt, sizeof estimate->doubt, "; ", sentence);
}

static const dp_kind_model *model_for(const dp_target *target, const char *kind)
{
    for (int i = 1; kind && i < target->model_count; i++)
        if (dp_same_name(kind, target->models[i].kind))
            return &target->models[i];
    return target->models;
}

static const dp_input *first_unknown(const dp_predictor *predictor, const double *features)
{
    for (int i = 0; i < predictor->input_count; i++)
        if (!isfinite(features[predictor->inputs[i].feature]))
            return &predictor->inputs[i];
    return NULL;
}

static void doubt_range(const dp_fit *fit, const dp_predictor *predictor, const double *features,
                        dp_estimate *estimate)
{
    for (int i = 0; i < predictor->input_count; i++) {
        const dp_input *input = &predictor->inputs[i];
        double value = features[input->feature], slack = RANGE_SLACK * (input->high - input->low);
        if (value >= input->low - slack && value <= input->high + slack)
            continue;
        char range[128];
        snprintf(range, sizeof range, " is outside the fitted range (%s to %s)",
                 dp_print_number(input->low, 6).text, dp_print_number(input->high, 6).text);
        doubt(estimate, "", fit->features[input->feature], range);
        return;
    }
}

static void set_estimate(const dp_kind_model *model, const char *target, const double *features,
                         dp_estimate *out)
{
    const dp_interval *interval = &model->interval;
    double value = dp_predict(&model->predictor, features);
    if (!isfinite(value) || (interval->positive && value <= 0)) {
        doubt(out, "the fit gives no possible ", target, "");
        return;
    }
    double margin = interval->relative ? interval->margin * fabs(value) : interval->margin;
    out->value = value;
    out->low = interval->positive && margin > value ? 0 : value - margin;
    out->high = value + margin;
}

dp_status dp_fit_apply(const dp_fit *fit, int target, const char *kind, const double *features,
                       const dp_provenance *provenance, dp_estimate *out, dp_error *err)
{
    *out = (dp_estimate){.value = NAN, .low = NAN, .high = NAN};
    if (target < 0 || target >= fit->target_count)
        return dp_fail(err, DP_BAD_ARGUMENT, "the fit has no target %d", target);
    const dp_kind_model *model = model_for(&fit->targets[target], kind);
    const dp_predictor *predictor = &model->predictor;
    for (int i = 0; provenance && i < predictor->input_count; i++)
        if (dp_is_in_pixels(fit->features[predictor->inputs[i].feature]))
            DP_TRY(dp_same_pixels(&fit->seen, provenance, err));

    const dp_input *unknown = first_unknown(predictor, features);
    if (unknown) {
        /* A size that the photo does not show, such as a width from the side, is just unknown. */
        const char *name = fit->features[unknown->feature];
        if (predictor->input_count > 1 || !dp_is_own_size(name, fit->targets[target].name))
            doubt(out, "the fit needs ", name, "");
        return DP_OK;
    }
    doubt_range(fit, predictor, features, out);
    const char *method = provenance ? provenance->method : NULL;
    if (method && *method && fit->method && !dp_same_name(method, fit->method))
        doubt(out, "the fit was made with another method (", fit->method, ")");
    if (provenance && dp_seems_resized(&fit->seen, provenance))
        doubt(out, "resized? the fit's photos had this scale at another size", "", "");
    if (fit->kind_column && kind && *kind && !model->kind)
        doubt(out, "pooled model: too few ", kind, " animals were fitted");
    set_estimate(model, fit->targets[target].name, features, out);
    return DP_OK;
}

void dp_estimate_add_doubt(const dp_estimate *estimate, char *reason, size_t size)
{
    dp_estimate copy = *estimate;
    for (char *rest = copy.doubt, *sentence; (sentence = strsep(&rest, ";"));) {
        sentence += *sentence == ' ';
        if (!strstr(reason, sentence))
            dp_append(reason, size, "; ", sentence);
    }
}
