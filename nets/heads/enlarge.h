/* From a coarse map of logits to a mask in the photo's pixels, by two bilinear resizes in one. */
#ifndef DP_ENLARGE_H
#define DP_ENLARGE_H

#include "engine/tensor.h"
#include "geometry/shape/mask.h"

/* Each cell is first refined into several. A part of those is then stretched over the pixels. */
typedef struct {
    int cells, refinement;
    int start, length; /* of that part, in refined cells */
    int pixels;
} dp_mask_axis;

typedef struct {
    dp_mask_axis down, across;
} dp_enlargement;

/* The cells that some pixels rest on, and all the pixels that may rest on some cells. */
dp_rect dp_cells_under(const dp_enlargement *map, dp_rect pixels);
dp_rect dp_pixels_over(const dp_enlargement *map, dp_rect cells);

/* Those of `pixels` whose logit is above 0. `logits` starts at the first of the cells under them,
 * and has rows `stride` apart. */
dp_status dp_enlarge(const dp_enlargement *map, const float *logits, int stride, dp_rect pixels,
                     dp_mask *out, dp_error *err);

#endif
