/* Depthwise convolution with the common windows. A tile is a few pixels of one row, so each input
 * is loaded once for all the taps that meet it. Each output is its bias, then one FMA for each tap
 * in the rows inside the input, with zeros beyond the left and right edges. */
#include <string.h>

#include "engine/kernels/kernels.h"
#include "engine/ops/filter.h"
#include "engine/simd/maths.h"

enum { PIXELS = DP_SLIDING_PIXELS, MOST_COLUMNS = (PIXELS - 1) * 2 + DP_MAX_SLIDING };

typedef struct {
    const float *in[DP_MAX_SLIDING][MOST_COLUMNS];
    float *out[PIXELS];
    int first_row, rows; /* of the window */
    float ceiling;
} tile;

INLINE void one_vector(const dp_node *node, const tile *t, int width, int stride, int c, int lanes)
{
    const float *weights = node->weight.values + t->first_row * width * DP_PANEL +
                           panel_offset(c, (size_t)node->kernel[0] * width * DP_PANEL);
    vf sum[PIXELS];
    UNROLLED (p, PIXELS)
        sum[p] = vf_load(node->bias.values + c);
    for (int i = 0; i < t->rows; i++, weights += width * DP_PANEL) {
        vf weight[DP_MAX_SLIDING];
        UNROLLED (tap, width)
            weight[tap] = vf_load(weights + tap * DP_PANEL);
#pragma GCC unroll 32
        for (int column = 0; column < (PIXELS - 1) * stride + width; column++) {
            vf value = vf_load_up_to(t->in[i][column] + c, lanes);
            UNROLLED (p, PIXELS)
                if (dp_within(column - p * stride, width))
                    sum[p] = vf_fma(value, weight[column - p * stride], sum[p]);
        }
    }
    if (t->ceiling > 0)
        UNROLLED (p, PIXELS)
            sum[p] = vf_clamp(sum[p], 0, t->ceiling);
    UNROLLED (p, PIXELS)
        vf_store_up_to(t->out[p] + c, sum[p], lanes);
}

/* With dilation, a tile's pixels are as far apart as the taps. Those from `end` on are spare. */
INLINE void one_tile(const dp_step *step, tile *t, int y, int x, int end, float *zeros, int width,
                     int stride)
{
    const dp_node *node = step->node;
    const dp_tensor in = *step->in[0];
    const int gap = node->dilation[1], left = x * stride - node->pad[1];
    const int top = y * node->stride[0] - node->pad[0] + t->first_row * node->dilation[0];
    const int right = dp_min(in.w, (end - 1) * stride - node->pad[1] + (width - 1) * gap + 1);
    for (int i = 0; i < t->rows; i++) {
        const float *row = dp_pixel(&in, top + i * node->dilation[0], 0);
#pragma GCC unroll 32
        for (int column = 0; column < (PIXELS - 1) * stride + width; column++) {
            int j = left + column * gap;
            t->in[i][column] = dp_within(j, dp_max(right, 0)) ? row + j * in.pixel_stride : zeros;
        }
    }
    UNROLLED (p, PIXELS)
        t->out[p] = x + p * gap < end ? dp_pixel(&step->out, y, x + p * gap) : zeros + in.c;
    EACH_VECTOR (c, lanes, in.c, { one_vector(node, t, width, stride, c, lanes); })
        ;
}

INLINE void sweep(const dp_step *step, const dp_part *part, tile *t, int width, int stride)
{
    const int gap = step->node->dilation[1];
    float *zeros = memset(part->scratch, 0, (size_t)step->out.c * sizeof(float));
    EACH_ROW (part, run, y) {
        dp_taps rows = dp_taps_inside(step->node, DP_ROWS, y, step->in[0]->h);
        t->rows = dp_max(rows.end - rows.first, 0);
        t->first_row = t->rows ? rows.first : 0;
        for (int first = run->x0; first < dp_min(run->x0 + gap, run->x1); first++)
            for (int x = first; x < run->x1; x += PIXELS * gap)
                one_tile(step, t, y, x, run->x1, zeros, width, stride);
    }
}

void KERNEL(sliding)(const dp_step *step, const dp_part *part)
{
    const dp_node *node = step->node;
    tile t;
    t.ceiling = ceiling_of(step);
    UNROLLED (reach, DP_MAX_SLIDING / 2)
        UNROLLED (skip, 2)
            if (node->kernel[1] == 2 * reach + 3 && node->stride[1] == skip + 1)
                sweep(step, part, &t, 2 * reach + 3, skip + 1);
    if (t.ceiling == 0)
        dp_finish(step, part, step->in[1]);
}
