/* YOLOv8's boxes: from class scores to the boxes that survive suppression. */
#ifndef DP_BOXES_H
#define DP_BOXES_H

#include "geometry/letterbox.h"
#include "nets/detect.h"
#include "nets/runner_state.h"

/* Where the photo lies in the network's input. */
typedef struct {
    dp_letterbox box;
    int photo_width, photo_height;
} dp_framing;

typedef struct {
    int level, y, x; /* the cell that proposed it */
    int class_index;
    float score;
    dp_box box; /* in the network's input */
} dp_candidate;

typedef struct {
    dp_candidate *items;
    int count;
} dp_candidates;

/* The cells that score above `min_score`, the surest first. Free `items` even after a failure. */
dp_status dp_find_candidates(const dp_runner *runner, double min_score, dp_candidates *out,
                             dp_error *err);

/* Asks the engine for one of the per-level outputs, at each candidate's cell. */
void dp_want_at_candidates(dp_runner *runner, const dp_candidates *candidates, int output);
const float *dp_candidate_values(const dp_runner *runner, const dp_candidate *candidate,
                                 int output);

dp_status dp_decode_boxes(const dp_runner *runner, dp_candidates *candidates, dp_error *err);

/* Greedy: drops each box that overlaps a surer one that was kept. */
void dp_suppress(const dp_postprocessing *rules, dp_candidates *candidates);

dp_box dp_box_in_photo(dp_box box, const dp_framing *framing);

dp_status dp_fail_not_finite(dp_error *err);

#endif
