#include "nets/heads/boxes.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/exact.h"

dp_status dp_fail_not_finite(dp_error *err)
{
    return dp_fail(err, DP_BAD_DATA, "the network gave NaN or infinity");
}

static const dp_tensor *level_output(const dp_runner *runner, int level, int output)
{
    return dp_context_output(runner->context, level * DP_OUTPUTS_PER_LEVEL + output);
}

static float sigmoid(float logit)
{
    return (float)(1 / (1 + dp_exp(-logit)));
}

/* The largest logit that does not pass, so that the thousands of empty cells need no exp. */
static float passing_logit(double min_score)
{
    float failing = -200, passing = 200;
    for (int i = 0; i < 48; i++) {
        float middle = (failing + passing) / 2;
        *(sigmoid(middle) > (float)min_score ? &passing : &failing) = middle;
    }
    return failing;
}

static int surest_first(const void *left, const void *right)
{
    const dp_candidate *a = left, *b = right;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return a->level != b->level ? a->level - b->level : a->y != b->y ? a->y - b->y : a->x - b->x;
}

static bool scan_level(const dp_tensor *scores, int level, float floor, dp_candidates *out)
{
    bool finite = true;
    const float *logits = scores->data;
    for (int y = 0; y < scores->h; y++) {
        for (int x = 0; x < scores->w; x++, logits += scores->c) {
            float best = -INFINITY, poison = 0;
#pragma omp simd reduction(max : best) reduction(+ : poison)
            for (int c = 0; c < scores->c; c++) {
                best = logits[c] > best ? logits[c] : best;
                poison += logits[c] * 0;
            }
            finite &= poison == 0;
            if (poison != 0 || best <= floor)
                continue;
            int class_index = 0;
            while (logits[class_index] != best)
                class_index++;
            out->items[out->count++] =
                (dp_candidate){level, y, x, class_index, .score = sigmoid(best)};
        }
    }
    return finite;
}

dp_status dp_find_candidates(const dp_runner *runner, double min_score, dp_candidates *out,
                             dp_error *err)
{
    size_t cells = 1;
    for (int level = 0; level < runner->model->head.levels; level++) {
        const dp_tensor *scores = level_output(runner, level, DP_SCORES);
        cells += (size_t)scores->h * scores->w;
    }
    *out = (dp_candidates){.items = malloc(cells * sizeof *out->items)};
    if (!out->items)
        return dp_out_of_memory(err);
    float floor = passing_logit(min_score);
    for (int level = 0; level < runner->model->head.levels; level++)
        if (!scan_level(level_output(runner, level, DP_SCORES), level, floor, out))
            return dp_fail_not_finite(err);
    qsort(out->items, (size_t)out->count, sizeof *out->items, surest_first);
    return DP_OK;
}

void dp_want_at_candidates(dp_runner *runner, const dp_candidates *candidates, int output)
{
    for (const dp_candidate *c = candidates->items; c < candidates->items + candidates->count; c++)
        dp_context_want(runner->context, c->level * DP_OUTPUTS_PER_LEVEL + output,
                        (dp_rect){c->y, c->x, c->y + 1, c->x + 1});
}

const float *dp_candidate_values(const dp_runner *runner, const dp_candidate *candidate, int output)
{
    return dp_pixel(level_output(runner, candidate->level, output), candidate->y, candidate->x);
}

/* A side's distance is the expectation of a softmax over whole numbers of cells. */
static double expected_bin(const float *logits, int bins)
{
    double largest = logits[0], total = 0, moment = 0;
    for (int bin = 1; bin < bins; bin++)
        largest = logits[bin] > largest ? logits[bin] : largest;
    for (int bin = 0; bin < bins; bin++) {
        double weight = dp_exp(logits[bin] - largest);
        total += weight;
        moment += weight * bin;
    }
    return moment / total;
}

dp_status dp_decode_boxes(const dp_runner *runner, dp_candidates *candidates, dp_error *err)
{
    for (dp_candidate *c = candidates->items; c < candidates->items + candidates->count; c++) {
        const dp_tensor *map = level_output(runner, c->level, DP_BOXES);
        int bins = map->c / 4, stride = dp_context_settings(runner->context)->height / map->h;
        double sides[4], x = c->x + 0.5, y = c->y + 0.5;
        for (int side = 0; side < 4; side++)
            if (isnan(sides[side] = expected_bin(dp_pixel(map, c->y, c->x) + side * bins, bins)))
                return dp_fail_not_finite(err);
        c->box = (dp_box){(float)((x - sides[0]) * stride), (float)((y - sides[1]) * stride),
                          (float)((x + sides[2]) * stride), (float)((y + sides[3]) * stride)};
    }
    return DP_OK;
}

static float area(dp_box box)
{
    return (box.x2 - box.x1) * (box.y2 - box.y1);
}

static float shared_length(float a1, float a2, float b1, float b2)
{
    float length = (a2 < b2 ? a2 : b2) - (a1 > b1 ? a1 : b1);
    return length > 0 ? length : 0;
}

static float overlap(dp_box a, dp_box b)
{
    float shared = shared_length(a.x1, a.x2, b.x1, b.x2) * shared_length(a.y1, a.y2, b.y1, b.y2);
    return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

void dp_suppress(const dp_postprocessing *rules, dp_candidates *candidates)
{
    dp_candidate *items = candidates->items;
    int kept = 0;
    for (int i = 0; i < candidates->count && kept < rules->max_objects; i++) {
        bool covered = false;
        for (int k = 0; k < kept && !covered; k++)
            covered = (rules->class_agnostic || items[k].class_index == items[i].class_index) &&
                      overlap(items[k].box, items[i].box) > rules->max_overlap;
        if (!covered)
            items[kept++] = items[i];
    }
    candidates->count = kept;
}

static float unframe(float at, int padding, int resized, int side)
{
    float place = (at - (float)padding) / (float)((double)resized / side);
    return place < 0 ? 0 : place > (float)side ? (float)side : place;
}

dp_box dp_box_in_photo(dp_box box, const dp_framing *framing)
{
    const dp_letterbox *fit = &framing->box;
    return (dp_box){unframe(box.x1, fit->left, fit->width, framing->photo_width),
                    unframe(box.y1, fit->top, fit->height, framing->photo_height),
                    unframe(box.x2, fit->left, fit->width, framing->photo_width),
                    unframe(box.y2, fit->top, fit->height, framing->photo_height)};
}
