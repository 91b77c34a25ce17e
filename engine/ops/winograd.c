#include "engine/ops/winograd.h"

#include <math.h>

#include "engine/ops/filter.h"

enum { MOST_GAP = 4, POINTS = DP_WINOGRAD_POINTS };
enum { USUAL_TILES = 9 * DP_GEMM_ROWS, MOST_TILES = 18 * DP_GEMM_ROWS };

static double tiles_in(const dp_step *step)
{
    const int gap = step->node->dilation[0], side = gap * DP_WINOGRAD_TILE;
    return (double)dp_divide_up(step->out.h, side) * dp_divide_up(step->out.w, side) * gap * gap;
}

/* Costs in multiply-adds. They are round figures for any CPU, since the choice changes bits. */
bool dp_winograd_pays(const dp_step *step)
{
    const double transform_a_weight = 9, transform_a_value = 12;
    const dp_node *node = step->node;
    const int gap = node->dilation[0];
    if (node->groups != 1 || gap > MOST_GAP || node->demand == DP_AT_POINTS)
        return false;
    for (int axis = 0; axis < 2; axis++)
        if (node->kernel[axis] != 3 || node->stride[axis] != 1 || node->dilation[axis] != gap)
            return false;
    double in = step->in[0]->c, out = step->out.c, pixels = (double)step->out.h * step->out.w;
    double tiles = tiles_in(step);
    double transforms = tiles * transform_a_value * (fmax(in, DP_PANEL) + fmax(out, DP_PANEL));
    return POINTS * ((tiles + transform_a_weight) * in * out + transforms) < 9 * pixels * in * out;
}

/* Each task transforms all the weights, so it needs enough tiles to spread that over; but the more
 * tiles, the less of its input stays in cache. */
dp_tiling dp_winograd_tiling(const dp_step *step)
{
    const int gap = step->node->dilation[0], side = gap * DP_WINOGRAD_TILE;
    const int inputs = dp_round_up(step->in[0]->c, DP_PANEL);
    const double shared = fmax(tiles_in(step) / 2, step->out.c / 8.0); /* two tasks, if it pays */
    const double most = dp_clamp(step->out.c / 2, USUAL_TILES, MOST_TILES);
    const int blocks = (int)ceil(fmin(fmin(tiles_in(step), shared), most) / (gap * gap));
    const int tiles = blocks * gap * gap;
    const size_t matrices =
        dp_winograd_pitch(tiles, inputs) + dp_winograd_pitch(tiles, DP_GEMM_COLUMNS);
    const size_t weights = (size_t)DP_WINOGRAD_WINDOW * (inputs + 1) * DP_GEMM_COLUMNS;
    return (dp_tiling){DP_KERNEL_winograd,
                       side,
                       side,
                       .task_tiles = blocks,
                       .channel_unit = DP_PANEL,
                       .scratch_bytes = (POINTS * matrices + inputs + weights) * sizeof(float),
                       .tile_bound = dp_winograd_bound};
}
