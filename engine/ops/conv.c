/* Convolution with bias, activation and residual: direct, depthwise or Winograd. */
#include "engine/ops/filter.h"
#include "engine/ops/winograd.h"

/* Threads share out a product over so few pixels by its channels. A depthwise step that does the
 * same finds its input in its own core's cache. */
enum { SMALL_MAP = 64 };

static int64_t output_side(const dp_node *node, int axis, int side)
{
    int room = side + node->pad[axis] + node->pad[axis + 2] - dp_window_span(node, axis);
    return room < 0 ? 0 : room / node->stride[axis] + 1;
}

dp_status dp_conv_shape(dp_step *step, dp_error *err)
{
    for (int side = 0; side < 4; side++)
        if (step->node->pad[side] < 0)
            return dp_fail(err, DP_BAD_DATA, "its padding is negative");
    return dp_filter_shape(step, output_side(step->node, DP_ROWS, step->in[0]->h),
                           output_side(step->node, DP_COLUMNS, step->in[0]->w), err);
}

static dp_status infer(dp_step *step, dp_error *err)
{
    DP_TRY(dp_conv_shape(step, err));
    return dp_filter_check_weights(step, err);
}

static void choose(const dp_step *step, dp_node *node)
{
    node->winograd = dp_winograd_pays(step);
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    dp_filter_reference(step, in, y, x, out, dp_conv_source);
}

static void bound(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    dp_filter_bound(step, in, y, x, out, dp_conv_source);
}

dp_rect dp_conv_needs(const dp_step *step, int operand, dp_rect part)
{
    const dp_node *node = step->node;
    if (operand)
        return part;
    return (dp_rect){dp_conv_source(node, DP_ROWS, part.y0, 0),
                     dp_conv_source(node, DP_COLUMNS, part.x0, 0),
                     dp_conv_source(node, DP_ROWS, part.y1 - 1, node->kernel[0] - 1) + 1,
                     dp_conv_source(node, DP_COLUMNS, part.x1 - 1, node->kernel[1] - 1) + 1};
}

double dp_conv_flops(const dp_step *step)
{
    dp_filter filter = dp_filter_of(step);
    return 2.0 * filter.taps * filter.inputs;
}

static dp_tiling depthwise_tiling(const dp_step *step)
{
    const dp_node *node = step->node;
    const int width = node->kernel[1];
    if (width < 3 || width % 2 == 0 || dp_max(node->kernel[0], width) > DP_MAX_SLIDING ||
        node->stride[1] * node->dilation[1] > 2)
        return dp_tile_pixels(DP_KERNEL_depthwise, 2.0 * step->out.c);
    int tile_w = DP_SLIDING_PIXELS * node->dilation[1];
    dp_tiling cut = dp_tile_pixels(DP_KERNEL_sliding, 2.0 * step->out.c * tile_w);
    cut.tile_w = tile_w;
    cut.channel_unit = DP_PANEL;
    if (step->out.h * step->out.w <= SMALL_MAP)
        cut.task_tiles = SMALL_MAP;
    cut.scratch_bytes = 2 * (size_t)step->out.c * sizeof(float); /* zeros, and a spare output */
    return cut;
}

static dp_tiling tiling(const dp_step *step)
{
    dp_filter filter = dp_filter_of(step);
    if (step->node->winograd)
        return dp_winograd_tiling(step);
    if (filter.depthwise)
        return depthwise_tiling(step);
    return dp_filter_tiling(step, DP_KERNEL_direct, filter.taps * filter.inputs);
}

const dp_op dp_op_conv = {
    .name = "conv",
    .min_operands = 1,
    .max_operands = 2,
    .modes = DP_RESIDUAL_MODES,
    .activates = true,
    .infer = infer,
    .choose = choose,
    .reference = reference,
    .bound = bound,
    .tiling = tiling,
    .needs = dp_conv_needs,
    .flops = dp_conv_flops,
};
