/* The detection head of YOLOv8 and YOLO11. Their other heads start from its boxes. */
#include <math.h>

#include "engine/base/exact.h"
#include "nets/heads/boxes.h"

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

dp_status dp_yolo_boxes(const dp_runner *runner, double min_score, dp_candidates *candidates,
                        dp_error *err)
{
    (void)min_score;
    for (dp_candidate *c = candidates->items; c < candidates->items + candidates->count; c++) {
        const dp_tensor *map = dp_level_output(runner, c->level, DP_BOXES);
        int bins = map->c / 4, stride = dp_stride_of(runner, map);
        double sides[4], x = c->x + 0.5, y = c->y + 0.5;
        for (int side = 0; side < 4; side++)
            if (isnan(sides[side] = expected_bin(dp_pixel(map, c->y, c->x) + side * bins, bins)))
                return dp_fail_not_finite(err);
        c->box = (dp_box){(float)((x - sides[0]) * stride), (float)((y - sides[1]) * stride),
                          (float)((x + sides[2]) * stride), (float)((y + sides[3]) * stride)};
    }
    return DP_OK;
}

static bool fits(const dp_runner *runner)
{
    return dp_levels_fit(runner, (int[]){runner->model->info.class_count, 0}, 0);
}

static dp_status decode(dp_runner *runner, const dp_framing *framing, double min_score,
                        dp_objects *out, dp_error *err)
{
    return dp_decode_objects(&(dp_detector){dp_yolo_boxes, NULL}, runner, framing, min_score, out,
                             err);
}

const dp_head dp_yolo_detector = {DP_DETECTOR, "yolo", 2, .fits = fits, .decode = decode};
