#include "regress/study.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "engine/base/fail.h"
#include "regress/describe.h"
#include "regress/interval.h"
#include "regress/notes.h"
#include "regress/search.h"
#include "regress/text.h"

/* In margins of the 90% interval; five standard deviations, were the errors normal. */
static const double WILD_MISS = 3;

/* Below this R² the estimates are no use. */
static const double LEAST_SKILL = 0.1;

static dp_status check_samples(const dp_samples *samples, dp_error *err)
{
    if (samples->count < DP_LEAST_ROWS)
        return dp_fail(err, DP_BAD_DATA, "%d usable row%s, and a fit needs at least %d",
                       samples->count, samples->count == 1 ? "" : "s", DP_LEAST_ROWS);
    bool varies = false;
    for (int i = 1; i < samples->count; i++)
        varies = varies || samples->items[i].target != samples->items[0].target;
    if (!varies)
        return dp_fail(err, DP_BAD_DATA, "every row has the same value");
    int animals = dp_samples_animals(samples);
    if (animals < DP_FOLDS)
        return dp_fail(err, DP_BAD_DATA, "%d different animals or groups cannot fill %d folds",
                       animals, DP_FOLDS);
    return DP_OK;
}

/* Takes the power law out of `methods` if it has no logarithms to work on. */
static dp_status check_power(const dp_table *table, const dp_samples *samples, unsigned *methods,
                             dp_error *err)
{
    int sample = 0, feature = 0;
    while (sample < samples->count && samples->items[sample].target > 0)
        sample++;
    while (feature < samples->feature_count && !samples->positive[feature])
        feature++;
    if (sample < samples->count || feature == samples->feature_count)
        *methods &= ~(1U << DP_POWER);
    if (*methods)
        return DP_OK;
    if (sample == samples->count)
        return dp_fail(err, DP_BAD_DATA, "a power law needs a feature that is always above zero");
    return dp_fail(err, DP_BAD_DATA, "line %d: a power law needs values above zero",
                   dp_table_line(table, samples->items[sample].row));
}

static dp_status add_score(const dp_samples *samples, const char *target, const char *label,
                           dp_study *study, dp_error *err)
{
    int count = samples->count;
    double *estimates = calloc(2 * (size_t)count, sizeof *estimates);
    if (!estimates)
        return dp_out_of_memory(err);
    for (int i = 0; i < count; i++) {
        estimates[i] = samples->items[i].held_out;
        estimates[count + i] = samples->items[i].target;
    }
    dp_fitting_score *score = &study->scores[study->score_count++];
    score->target = target;
    dp_append(score->label, sizeof score->label, "", label);
    score->error = dp_agreement_of(estimates, estimates + count, count);
    free(estimates);
    if (!isfinite(score->error.rmse))
        return dp_fail(err, DP_BAD_DATA, "the estimates overflow; some value is far out of line");
    return DP_OK;
}

/* From here on the predictor counts features as the fit does, not as the samples do. */
static dp_status register_features(const dp_study_plan *plan, dp_predictor *p, dp_error *err)
{
    for (dp_input *input = p->inputs; input < p->inputs + p->input_count; input++) {
        const char *name = dp_table_heading(plan->table, plan->features[input->feature]);
        DP_TRY(dp_fit_add_feature(plan->fit, name, &input->feature, err));
    }
    return DP_OK;
}

static dp_status add_model(const dp_study_plan *plan, dp_samples samples, const char *kind,
                           dp_target *target, dp_study *study, dp_error *err)
{
    if (target->model_count == DP_MAX_KIND_MODELS)
        return dp_fail(err, DP_BAD_DATA, "more than %d values of %s", DP_MAX_KIND_MODELS - 1,
                       plan->fit->kind_column);
    study->models[target->model_count] = samples;
    dp_kind_model *model = &target->models[target->model_count++];
    DP_TRY(dp_fit_keep(kind, &model->kind, err));
    dp_recipe recipe;
    DP_TRY(dp_search(&samples, plan->methods, plan->request->threads, &recipe, &model->predictor,
                     err));
    DP_TRY(register_features(plan, &model->predictor, err));
    DP_TRY(add_score(&samples, target->name, kind ? kind : "pooled", study, err));
    DP_TRY(dp_interval_of(&samples, &model->interval, err));
    dp_fitting_score *score = &study->scores[study->score_count - 1];
    dp_describe(plan->fit, model, &recipe, score->model, sizeof score->model);
    for (int i = 0; i < model->predictor.input_count; i++)
        dp_append(score->features, sizeof score->features, ", ",
                  plan->fit->features[model->predictor.inputs[i].feature]);
    return DP_OK;
}

static int compare_kinds(const void *first, const void *second)
{
    const dp_sample *a = first, *b = second;
    int order = dp_compare_names(a->kind, b->kind);
    if (!order)
        order = a->animal - b->animal;
    if (!order)
        order = (a->target > b->target) - (a->target < b->target);
    return order ? order : a->row - b->row;
}

static dp_status add_kinds(const dp_study_plan *plan, dp_target *target, dp_study *study,
                           dp_error *err)
{
    DP_TRY(dp_samples_draw(&study->pooled, 0, INT_MAX, &study->by_kind, err));
    dp_samples run = study->by_kind;
    const dp_sample *end = run.items + run.count;
    qsort(run.items, run.count, sizeof *run.items, compare_kinds);
    dp_tally rare = {0};
    for (; run.items < end; run.items += run.count) {
        const char *kind = run.items->kind;
        run.count = 1;
        while (run.items + run.count < end && dp_same_name(kind, run.items[run.count].kind))
            run.count++;
        if (!*kind)
            continue;
        int animals = dp_samples_animals(&run);
        char counted[100];
        snprintf(counted, sizeof counted, "%.80s (%d)", kind, animals);
        if (animals < DP_LEAST_KIND_ANIMALS)
            dp_tally_add(&rare, counted);
        else
            DP_TRY(add_model(plan, run, kind, target, study, err));
    }
    char cause[160];
    snprintf(cause, sizeof cause, "of %.60s with fewer than %d animals will use the pooled model",
             plan->fit->kind_column, DP_LEAST_KIND_ANIMALS);
    dp_tally_note(&rare, &plan->request->listener, target->name, "value", cause);
    return target->model_count > 1 ? add_score(&study->by_kind, target->name, "all", study, err)
                                   : DP_OK;
}

static void note_warnings(const dp_study_plan *plan, const dp_target *target, const dp_study *study)
{
    const dp_listener *listener = &plan->request->listener;
    dp_tally wild = {0};
    const dp_samples *pooled = &study->pooled;
    const dp_interval *interval = &target->models->interval;
    for (const dp_sample *s = pooled->items; s < pooled->items + pooled->count; s++)
        if (dp_interval_miss(interval, s) > WILD_MISS &&
            fabs(s->held_out - s->target) > 0.1 * fabs(s->target))
            dp_tally_row(&wild, plan->table, s->row);
    dp_tally_note(&wild, listener, target->name, "row",
                  "kept but far from the fit; look for a typing error");
    for (const dp_fitting_score *s = study->scores; s < study->scores + study->score_count; s++)
        if (s->error.r2 < LEAST_SKILL)
            dp_note(listener, "%s (%s): on new animals the fit is hardly better than the mean",
                    target->name, s->label);
}

dp_status dp_study_run(const dp_study_plan *plan, dp_target *target, dp_study *study, dp_error *err)
{
    dp_study_plan possible = *plan;
    DP_TRY(check_samples(&study->pooled, err));
    DP_TRY(check_power(plan->table, &study->pooled, &possible.methods, err));
    target->models =
        calloc(plan->fit->kind_column ? DP_MAX_KIND_MODELS : 1, sizeof *target->models);
    if (!target->models)
        return dp_out_of_memory(err);
    DP_TRY(add_model(&possible, study->pooled, NULL, target, study, err));
    if (plan->fit->kind_column)
        DP_TRY(add_kinds(&possible, target, study, err));
    note_warnings(plan, target, study);
    return DP_OK;
}
