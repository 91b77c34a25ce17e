#include "nets/audit/recheck.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "engine/elements.h"

enum { TASK_PIXELS = 16 };

/* The bounds leave out products of two roundings, and the reference's own. */
static const double SECOND_ORDER = 1 + 0x1p-6;

/* The engine's tensors are rings and share memory, so each is copied as it is made. */
typedef struct {
    dp_exact_tensor made, ideal;
    size_t pixels;
    int readers; /* that have not finished */
} twins;

struct dp_recheck {
    int node_count, threads;
    twins *tensors;
    dp_step_check *findings; /* for each thread */
};

typedef struct {
    const dp_job *job;
    const twins *out;
    dp_exact_tensor made[DP_MAX_OPERANDS], ideal[DP_MAX_OPERANDS];
    int task_width, tasks_per_run;
    double *scratch;
    size_t scratch_each;
    dp_step_check *findings;
} work;

dp_status dp_recheck_create(const dp_graph *graph, int threads, dp_recheck **out, dp_error *err)
{
    dp_recheck *recheck = *out = calloc(1, sizeof **out);
    if (!recheck ||
        !(recheck->tensors = calloc((size_t)graph->node_count, sizeof *recheck->tensors)) ||
        !(recheck->findings = calloc((size_t)threads, sizeof *recheck->findings))) {
        dp_recheck_free(recheck);
        *out = NULL;
        return dp_out_of_memory(err);
    }
    recheck->node_count = graph->node_count;
    recheck->threads = threads;
    for (const dp_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (int k = 0; k < node->operand_count; k++)
            recheck->tensors[node->operands[k]].readers++;
    return DP_OK;
}

static void forget(twins *tensor)
{
    free(tensor->made.data);
    free(tensor->ideal.data);
    tensor->made.data = tensor->ideal.data = NULL;
}

void dp_recheck_free(dp_recheck *recheck)
{
    if (!recheck)
        return;
    for (int i = 0; i < recheck->node_count; i++)
        forget(&recheck->tensors[i]);
    free(recheck->tensors);
    free(recheck->findings);
    free(recheck);
}

/* Ties go to the first element, so the threads' order does not show. */
static bool outdoes(double measure, const dp_deviation *by, double other, const dp_deviation *than)
{
    return measure > other || (measure == other && by->element < than->element);
}

static void merge(dp_step_check *all, const dp_step_check *part)
{
    all->low = part->low < all->low ? part->low : all->low;
    all->high = part->high > all->high ? part->high : all->high;
    all->drift = part->drift > all->drift ? part->drift : all->drift;
    all->nans += part->nans;
    all->infinities += part->infinities;
    all->denormals += part->denormals;
    if (outdoes(part->largest.error, &part->largest, all->largest.error, &all->largest))
        all->largest = part->largest;
    if (outdoes(part->used, &part->tightest, all->used, &all->tightest)) {
        all->tightest = part->tightest;
        all->used = part->used;
    }
}

static dp_step_check nothing_found(void)
{
    const dp_deviation none = {.element = SIZE_MAX};
    return (dp_step_check){INFINITY, -INFINITY, .largest = none, .tightest = none};
}

/* What comes of a NaN or infinity among the inputs is not held to anything; they are counted where
 * they arise. An overflow is right if the exact result may be beyond the largest float. */
static double error_of(float value, double exact, double bound)
{
    if (!isfinite(exact) || !isfinite(bound) ||
        (isinf(value) && (value < 0 ? -exact : exact) + bound > FLT_MAX))
        return 0;
    return isfinite(value) ? fabs(value - exact) : INFINITY;
}

static dp_step_check judge(size_t element, float value, double exact, double bound, double ideal)
{
    bound *= SECOND_ORDER;
    const dp_deviation deviation = {element, value, exact, error_of(value, exact, bound), bound};
    const bool finite = isfinite(value);
    return (dp_step_check){.low = finite ? value : INFINITY,
                           .high = finite ? value : -INFINITY,
                           .largest = deviation,
                           .tightest = deviation,
                           .used = deviation.error > 0 ? deviation.error / bound : 0,
                           .drift = isfinite(value - ideal) ? fabs(value - ideal) : 0,
                           .nans = isnan(value) != 0,
                           .infinities = isinf(value) != 0,
                           .denormals = value != 0 && fabsf(value) < FLT_MIN};
}

static void check_pixel(const work *all, int y, int x, const double *bounds, double *exact,
                        dp_step_check *found)
{
    const dp_step *step = all->job->step;
    const float *values = dp_pixel(&step->out, y, x);
    double *made = dp_exact_pixel(&all->out->made, y, x);
    double *ideal = dp_exact_pixel(&all->out->ideal, y, x);
    for (int c = 0; c < step->out.c; c++)
        made[c] = ideal[c] = exact[c] = values[c];
    if (step->node->op->reference) {
        step->node->op->reference(step, all->made, y, x, exact);
        step->node->op->reference(step, all->ideal, y, x, ideal);
    }
    for (int c = 0; c < step->out.c; c++) {
        dp_step_check one = judge(dp_element_index(step, (dp_element){y, x, c}), values[c],
                                  exact[c], bounds[c], ideal[c]);
        merge(found, &one);
    }
}

static void check_tile(const work *all, dp_rect tile, double *scratch, dp_step_check *found)
{
    const dp_step *step = all->job->step;
    const dp_op *op = step->node->op;
    const bool together = step->tiling.tile_bound != NULL;
    double *bounds = scratch + step->out.c;
    if (together)
        step->tiling.tile_bound(step, all->made, tile, bounds);
    for (int y = tile.y0; y < tile.y1; y++) {
        for (int x = tile.x0; x < tile.x1; x++, bounds += together * step->out.c) {
            if (!together && op->bound)
                op->bound(step, all->made, y, x, bounds);
            check_pixel(all, y, x, bounds, scratch, found);
        }
    }
}

static void check_task(void *argument, int task, int thread)
{
    const work *all = argument;
    const dp_rect run = all->job->runs[task / all->tasks_per_run];
    const int first = run.x0 + task % all->tasks_per_run * all->task_width;
    const int end = dp_min(first + all->task_width, run.x1), width = all->job->step->tiling.tile_w;
    dp_step_check found = all->findings[thread];
    for (int x = first; x < end; x += width)
        check_tile(all, (dp_rect){run.y0, x, run.y1, dp_min(x + width, end)},
                   all->scratch + thread * all->scratch_each, &found);
    all->findings[thread] = found;
}

static bool make_room(twins *tensor, const dp_tensor *like)
{
    if (!tensor->made.data) {
        tensor->made = tensor->ideal = (dp_exact_tensor){like->h, like->w, like->c, NULL};
        tensor->made.data = calloc(dp_elements(like), sizeof(double));
        tensor->ideal.data = calloc(dp_elements(like), sizeof(double));
    }
    return tensor->made.data && tensor->ideal.data;
}

dp_status dp_recheck_job(dp_recheck *recheck, const dp_job *job, dp_team *team,
                         dp_step_check *check, dp_error *err)
{
    const dp_step *step = job->step;
    const dp_node *node = step->node;
    twins *out = &recheck->tensors[job->index];
    work all = {job, out, .task_width = dp_round_up(TASK_PIXELS, step->tiling.tile_w),
                .scratch_each =
                    (size_t)(step->tiling.tile_h * step->tiling.tile_w + 1) * step->out.c,
                .findings = recheck->findings};
    bool room = make_room(out, &step->out);
    for (int k = 0; k < node->operand_count; k++) {
        twins *in = &recheck->tensors[node->operands[k]];
        room &= make_room(in, step->in[k]);
        all.made[k] = in->made;
        all.ideal[k] = in->ideal;
    }
    if (!room || !(all.scratch = calloc(all.scratch_each * recheck->threads, sizeof(double))))
        return dp_out_of_memory(err);

    if (!out->pixels)
        *check = nothing_found();
    for (const dp_rect *run = job->runs; run < job->runs + job->run_count; run++) {
        out->pixels += (size_t)(run->y1 - run->y0) * (run->x1 - run->x0);
        all.tasks_per_run =
            dp_max(all.tasks_per_run, dp_divide_up(run->x1 - run->x0, all.task_width));
    }
    for (int i = 0; i < recheck->threads; i++)
        all.findings[i] = nothing_found();
    dp_team_run(team, check_task, &all, job->run_count * all.tasks_per_run);
    for (int i = 0; i < recheck->threads; i++)
        merge(check, &all.findings[i]);
    free(all.scratch);

    for (int k = 0; k < node->operand_count && out->pixels * step->out.c == dp_elements(&step->out);
         k++)
        if (--recheck->tensors[node->operands[k]].readers == 0)
            forget(&recheck->tensors[node->operands[k]]);
    return DP_OK;
}
