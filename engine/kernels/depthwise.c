/* Depthwise convolution with any window. Each output is its bias, then one FMA for each tap inside
 * the input. */
#include "engine/kernels/kernels.h"
#include "engine/ops/filter.h"

/* Away from the edges, neighbours share their weights; at an edge each pixel has its own taps, and
 * more channels keep the FMA units busy instead. */
enum { INNER_PIXELS = 4, INNER_VECTORS = 2, EDGE_VECTORS = 8 };

INLINE void tile(const dp_step *step, int y, int x, dp_taps ky, dp_taps kx, int c, int pixels,
                 int vectors, int last_lanes)
{
    const dp_node *node = step->node;
    const dp_tensor *in = step->in[0];
    const size_t panel_size = (size_t)node->kernel[0] * node->kernel[1] * DP_PANEL;
    const size_t next_pixel = node->stride[1] * in->pixel_stride;
    const size_t next_tap = node->dilation[1] * in->pixel_stride;
    const int left = x * node->stride[1] - node->pad[1] + kx.first * node->dilation[1];

    vf sum[INNER_PIXELS][EDGE_VECTORS];
    UNROLLED (v, vectors)
        UNROLLED (p, pixels)
            sum[p][v] = vf_load(node->bias.values + c + v * LANES);
    for (int i = ky.first; i < ky.end && kx.first < kx.end; i++) {
        int row = y * node->stride[0] - node->pad[0] + i * node->dilation[0];
        const float *from = dp_pixel(in, row, left) + c;
        const float *weights = node->weight.values + panel_offset(c, panel_size) +
                               (i * node->kernel[1] + kx.first) * DP_PANEL;
        for (int j = kx.first; j < kx.end; j++, from += next_tap, weights += DP_PANEL) {
            UNROLLED (v, vectors) {
                vf weight = vf_load(weights + panel_offset(v * LANES, panel_size));
                UNROLLED (p, pixels) {
                    vf value = vf_load_up_to(from + p * next_pixel + v * LANES, last_lanes);
                    sum[p][v] = vf_fma(value, weight, sum[p][v]);
                }
            }
        }
    }
    float *out = dp_pixel(&step->out, y, x) + c;
    const size_t out_stride = step->out.pixel_stride;
    UNROLLED (p, pixels)
        UNROLLED (v, vectors)
            vf_store_up_to(out + p * out_stride + v * LANES, sum[p][v], last_lanes);
}

INLINE void all_channels(const dp_step *step, int y, int x, dp_taps ky, dp_taps kx, int pixels,
                         int vectors)
{
    const int channels = step->out.c;
    int c = 0;
    for (; c + vectors * LANES <= channels; c += vectors * LANES)
        tile(step, y, x, ky, kx, c, pixels, vectors, LANES);
    for (; c + LANES <= channels; c += LANES)
        tile(step, y, x, ky, kx, c, pixels, 1, LANES);
    if (c < channels)
        tile(step, y, x, ky, kx, c, pixels, 1, channels - c);
}

void KERNEL(depthwise)(const dp_step *step, const dp_part *part)
{
    const dp_node *node = step->node;
    const dp_tensor *in = step->in[0];
    int room = in->w + node->pad[1] - dp_window_span(node, DP_COLUMNS);
    dp_taps inner = {dp_divide_up(node->pad[1], node->stride[1]),
                     room < 0 ? 0 : room / node->stride[1] + 1};
    EACH_ROW (part, run, y) {
        dp_taps ky = dp_taps_inside(node, DP_ROWS, y, in->h), every = {0, node->kernel[1]};
        int first = dp_max(run->x0, inner.first), end = dp_min(run->x1, inner.end);
        for (int x = run->x0; x < run->x1;) {
            if (x >= first && x < end && end - first >= INNER_PIXELS) {
                x = dp_min(x, end - INNER_PIXELS); /* the last tile overlaps the one before */
                all_channels(step, y, x, ky, every, INNER_PIXELS, INNER_VECTORS);
                x += INNER_PIXELS;
            } else {
                all_channels(step, y, x, ky, dp_taps_inside(node, DP_COLUMNS, x, in->w), 1,
                             EDGE_VECTORS);
                x++;
            }
        }
    }
    dp_finish(step, part, step->in[1]);
}
