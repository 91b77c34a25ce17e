/* Within one version of the arithmetic, bits must agree. Across versions, values must be near. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nets/audit/store.h"

/* Where a network magnifies roundings, other arithmetic drifts about as far from fp64 as ours. */
static const double DRIFT_MARGIN = 10;

/* A rounding may tip a mask's pixel, so a stage's numbers are given more room than a tensor's. */
static const double NUMBER_TOLERANCE = 1e-3;

typedef struct {
    const dp_record *recorded;
    bool exact;
    bool *taken; /* for each of the recorded stages */
    int next;    /* none before this one is left to match */
} comparison;

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double largest_finite(const dp_array *tensor)
{
    float largest = 0;
    for (size_t i = 0, count = dp_array_count(tensor); i < count; i++)
        if (fabsf(tensor->values[i]) < FLT_MAX && fabsf(tensor->values[i]) > largest)
            largest = fabsf(tensor->values[i]);
    return largest;
}

/* The converter turns an infinity that fills a tensor into the largest float. */
static double distance(double a, double b)
{
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b) ? 0 : INFINITY;
    return fabs(fmin(fmax(a, -FLT_MAX), FLT_MAX) - fmin(fmax(b, -FLT_MAX), FLT_MAX));
}

/* Wherever both were computed. */
static dp_outcome compare_tensors(const comparison *how, dp_audited_step *step,
                                  const dp_array *recorded)
{
    size_t count = dp_array_count(&step->tensor);
    if (count != dp_array_count(recorded))
        return DP_DIFFERENT;
    double bound = how->exact ? 0
                              : fmax(how->recorded->tolerance * largest_finite(recorded),
                                     DRIFT_MARGIN * step->check.drift);
    dp_outcome outcome = DP_NOT_COMPARED;
    for (size_t i = 0; i < count && outcome != DP_DIFFERENT; i++) {
        float ours = step->tensor.values[i], theirs = recorded->values[i];
        if (bits_of(ours) == DP_NOT_COMPUTED || bits_of(theirs) == DP_NOT_COMPUTED)
            continue;
        outcome = outcome ? outcome : DP_SAME_BITS;
        if (bits_of(ours) == bits_of(theirs))
            continue;
        double error = distance(ours, theirs);
        outcome = how->exact || error > bound ? DP_DIFFERENT : DP_WITHIN_BOUND;
        if (!step->located || error > step->difference.error)
            step->difference = (dp_deviation){i, ours, theirs, error, bound};
        step->located = true;
    }
    return outcome;
}

static dp_outcome compare_values(const comparison *how, dp_audited_step *step,
                                 const dp_audited_step *recorded)
{
    bool same_pixels = step->hashed && recorded->hashed && step->region == recorded->region;
    if (same_pixels && step->hash == recorded->hash)
        return DP_SAME_BITS;
    dp_outcome outcome = step->tensor.values && recorded->tensor.values
                             ? compare_tensors(how, step, &recorded->tensor)
                             : DP_NOT_COMPARED;
    return same_pixels && how->exact ? DP_DIFFERENT : outcome;
}

static dp_status check_same_graph(const dp_audited_stage *run, const dp_audited_stage *recorded,
                                  dp_error *err)
{
    if (run->step_count != recorded->step_count)
        return dp_fail(err, DP_BAD_DATA, "it is of another graph, which has %d steps, not %d",
                       recorded->step_count, run->step_count);
    for (int i = 0; i < run->step_count; i++)
        if (run->steps[i].form != recorded->steps[i].form)
            return dp_fail(err, DP_BAD_DATA,
                           "it is of another graph, whose step %d (%s, %s) has another operator, "
                           "operands or attributes than the model's (%s, %s)",
                           i, recorded->steps[i].op, recorded->steps[i].name, run->steps[i].op,
                           run->steps[i].name);
    return DP_OK;
}

/* Returns the first step that differs. */
static const dp_audited_step *compare_run(const comparison *how, dp_audited_stage *run,
                                          const dp_audited_stage *recorded)
{
    const dp_audited_step *first = NULL;
    for (int i = 0; i < run->step_count; i++) {
        dp_audited_step *step = &run->steps[i];
        const dp_audited_step *theirs = &recorded->steps[i];
        step->located = false;
        step->other_weights = theirs->weights && theirs->weights != step->weights;
        step->outcome = compare_values(how, step, theirs);
        if (step->other_weights)
            step->outcome = DP_DIFFERENT;
        if (!first && step->outcome == DP_DIFFERENT)
            first = step;
        run->outcome = step->outcome > run->outcome ? step->outcome : run->outcome;
    }
    return first;
}

static bool notes_agree(const comparison *how, const dp_audited_note *a, const dp_audited_note *b)
{
    if (a->text || b->text)
        return a->text && b->text && strcmp(a->text, b->text) == 0;
    if (!isfinite(a->number) || !isfinite(b->number))
        return !isfinite(a->number) && !isfinite(b->number);
    return fabs(a->number - b->number) <=
           (how->exact ? 0 : NUMBER_TOLERANCE * fmax(1, fabs(b->number)));
}

static dp_outcome compare_stage(const comparison *how, dp_audited_stage *stage,
                                const dp_audited_stage *recorded)
{
    if (stage->hash == recorded->hash)
        return DP_SAME_BITS;
    bool near = !how->exact && stage->note_count == recorded->note_count;
    for (int i = 0; i < stage->note_count && i < recorded->note_count; i++) {
        dp_audited_note *note = &stage->notes[i];
        if (strcmp(note->name, recorded->notes[i].name) != 0)
            return DP_DIFFERENT;
        note->recorded = notes_agree(how, note, &recorded->notes[i]) ? NULL : &recorded->notes[i];
        near &= !note->recorded;
    }
    return !near ? DP_DIFFERENT : stage->note_count ? DP_WITHIN_BOUND : DP_NOT_COMPARED;
}

/* The earliest stage of that name, photo and animal that has no match yet. */
static const dp_audited_stage *match(comparison *how, const dp_audited_stage *stage)
{
    const dp_audited_stage *all = how->recorded->stages;
    int count = how->recorded->stage_count;
    while (how->next < count && (how->taken[how->next] || all[how->next].photo < stage->photo))
        how->next++;
    for (int i = how->next; i < count && all[i].photo == stage->photo; i++) {
        if (!how->taken[i] && all[i].animal == stage->animal && !all[i].steps == !stage->steps &&
            strcmp(all[i].name, stage->name) == 0) {
            how->taken[i] = true;
            return &all[i];
        }
    }
    return NULL;
}

static dp_status compare_all(comparison *how, dp_record *ours, dp_finding *first, dp_error *err)
{
    const dp_record *recorded = how->recorded;
    int reached = 0; /* how far the record had got at the first difference */
    for (int i = 0; i < ours->stage_count; i++) {
        dp_audited_stage *stage = &ours->stages[i];
        const dp_audited_stage *theirs = match(how, stage);
        const dp_audited_step *step = NULL;
        stage->unmatched = !theirs;
        stage->outcome = DP_NOT_COMPARED;
        if (!theirs) {
            if (recorded->arithmetic != DP_PYTORCH_ARITHMETIC) /* which has only the network */
                stage->outcome = DP_DIFFERENT;
        } else if (!stage->steps) {
            stage->outcome = compare_stage(how, stage, theirs);
        } else if (check_same_graph(stage, theirs, err) == DP_OK) {
            step = compare_run(how, stage, theirs);
        } else if (!first->stage || stage->run == 1) { /* a difference may pick a later model */
            return DP_BAD_DATA;
        }
        if (!first->stage && theirs)
            reached = (int)(theirs - recorded->stages);
        if (!first->stage && stage->outcome == DP_DIFFERENT)
            *first = (dp_finding){stage, step};
    }
    for (int i = 0, end = first->stage ? reached : recorded->stage_count; i < end; i++) {
        if (!how->taken[i]) {
            *first = (dp_finding){&recorded->stages[i], NULL};
            break;
        }
    }
    return DP_OK;
}

dp_status dp_record_compare(dp_record *ours, const dp_record *recorded, dp_finding *first,
                            dp_error *err)
{
    *first = (dp_finding){NULL, NULL};
    comparison how = {recorded, ours->arithmetic == recorded->arithmetic,
                      .taken = calloc((size_t)recorded->stage_count + 1, sizeof(bool))};
    dp_status status = how.taken ? compare_all(&how, ours, first, err) : dp_out_of_memory(err);
    free(how.taken);
    return status;
}
