/* When a convolution goes by Winograd's F(4x4, 3x3), and how that work is cut up. */
#ifndef DP_OPS_WINOGRAD_H
#define DP_OPS_WINOGRAD_H

#include "engine/op.h"

enum {
    DP_WINOGRAD_TILE = 4,
    DP_WINOGRAD_WINDOW = 6,
    DP_WINOGRAD_POINTS = DP_WINOGRAD_WINDOW * DP_WINOGRAD_WINDOW,
};

bool dp_winograd_pays(const dp_step *step);
dp_tiling dp_winograd_tiling(const dp_step *step);
void dp_winograd_bound(const dp_step *step, const dp_exact_tensor *in, dp_rect tile, double *out);

/* Floats from one point's matrix to the next. The extra line keeps the 36 of them from competing
 * for one cache set. */
static inline size_t dp_winograd_pitch(int tiles, int channels)
{
    return ((size_t)tiles * dp_round_up(channels, DP_PANEL)) | DP_PANEL;
}

#endif
