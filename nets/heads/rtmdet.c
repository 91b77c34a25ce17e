/* The head of MMDetection's RTMDet-Ins. Its last output is the mask features. */
#include <math.h>
#include <stdlib.h>

#include "engine/base/exact.h"
#include "geometry/resize/placement.h"
#include "nets/heads/dynamic_masks.h"
#include "weights/fields.h"

typedef struct {
    int most_per_level;
} settings;

static dp_status read_settings(const dp_model *model, json_t *fields, void *room, dp_error *err)
{
    (void)model;
    settings *own = room;
    own->most_per_level = 1000;
    const dp_integer_field most = {"max_per_level", &own->most_per_level, 1, .high = 1 << 20};
    return dp_read_integers(fields, &most, 1, err);
}

/* The candidates are in order. */
static void keep_surest(const settings *own, dp_candidates *candidates)
{
    int seen[DP_MAX_PORTS] = {0}, kept = 0;
    for (int i = 0; i < candidates->count; i++)
        if (seen[candidates->items[i].level]++ < own->most_per_level)
            candidates->items[kept++] = candidates->items[i];
    candidates->count = kept;
}

/* A cell proposes every class that passes, not only its best. */
static dp_status add_other_classes(const dp_runner *runner, double min_score, dp_candidates *cells,
                                   dp_error *err)
{
    int classes = runner->model->info.class_count;
    dp_candidates all;
    DP_TRY(dp_room_for_candidates((uint64_t)cells->count * classes, &all, err));
    for (int i = 0; i < cells->count; i++) {
        dp_candidate cell = cells->items[i];
        const float *logits = dp_candidate_values(runner, &cell, DP_SCORES);
        for (cell.class_index = 0; cell.class_index < classes; cell.class_index++)
            if ((cell.score = dp_sigmoid(logits[cell.class_index])) > (float)min_score)
                all.items[all.count++] = cell;
    }
    free(cells->items);
    *cells = all;
    dp_sort_candidates(cells);
    return DP_OK;
}

/* Distances are in cells, from the cell's corner. */
static dp_box box_of(const dp_runner *runner, const dp_candidate *cell, const float *distances)
{
    const dp_tensor *map = dp_level_output(runner, cell->level, DP_BOXES);
    float stride = (float)dp_stride_of(runner, map), x = (float)cell->x, y = (float)cell->y;
    return (dp_box){stride * dp_fmaxf(x - distances[0], 0), stride * dp_fmaxf(y - distances[1], 0),
                    stride * dp_fminf(x + distances[2], (float)map->w),
                    stride * dp_fminf(y + distances[3], (float)map->h)};
}

static dp_status boxes(const dp_runner *runner, double min_score, dp_candidates *candidates,
                       dp_error *err)
{
    keep_surest(runner->settings, candidates);
    DP_TRY(add_other_classes(runner, min_score, candidates, err));
    keep_surest(runner->settings, candidates);
    int kept = 0;
    for (int i = 0; i < candidates->count; i++) {
        dp_candidate cell = candidates->items[i];
        const float *distances = dp_candidate_values(runner, &cell, DP_BOXES);
        if (!isfinite(distances[0] + distances[1] + distances[2] + distances[3]))
            return dp_fail_not_finite(err);
        cell.box = box_of(runner, &cell, distances);
        if (cell.box.x2 > cell.box.x1 && cell.box.y2 > cell.box.y1)
            candidates->items[kept++] = cell;
    }
    candidates->count = kept;
    return DP_OK;
}

static dp_status finish(dp_runner *runner, const dp_candidates *kept, const dp_framing *framing,
                        dp_objects *objects, dp_error *err)
{
    return dp_paint_masks(&dp_dynamic_masks, runner, kept, framing, objects, err);
}

static bool fits(const dp_runner *runner)
{
    const dp_model_info *info = &runner->model->info;
    const dp_tensor *features = dp_context_output(runner->context, info->output_count - 1);
    return runner->model->photo.fit == DP_TOP_LEFT && dp_stride_of(runner, features) > 0 &&
           features->c == DP_MASK_FEATURES &&
           dp_levels_fit(runner, (int[]){info->class_count, 4, DP_KERNEL_VALUES}, 1);
}

static dp_status decode(dp_runner *runner, const dp_framing *framing, double min_score,
                        dp_objects *out, dp_error *err)
{
    return dp_decode_objects(&(dp_detector){boxes, finish}, runner, framing, min_score, out, err);
}

const dp_head dp_rtmdet_segmenter = {
    DP_SEGMENTER, "rtmdet",        3, .read = read_settings, .settings_size = sizeof(settings),
    .fits = fits, .decode = decode};
