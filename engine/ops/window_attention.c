/* Swin's attention within windows of `kernel`, on a map that is padded to whole windows and rolled
 * back by `pad`. Nothing is moved: padding, roll and windows only choose which pixels meet.
 *
 * A pixel holds its query, key and value, each of `groups` heads. The weight is the position bias,
 * [head][key][query], and the bias is what a pixel of padding holds. */
#include <math.h>

#include "engine/ops/attention.h"

enum { MAX_HEAD_DEPTH = 1024 };

static int window_tokens(const dp_step *step)
{
    return step->node->kernel[0] * step->node->kernel[1];
}

static dp_status infer(dp_step *step, dp_error *err)
{
    const dp_node *node = step->node;
    const dp_tensor *in = step->in[0];
    int64_t tokens = window_tokens(step);
    if (in->c % (3 * node->groups) || in->c / (3 * node->groups) > MAX_HEAD_DEPTH)
        return dp_fail(err, DP_BAD_DATA, "its channels are not %d heads", node->groups);
    if (!dp_within(node->pad[0], node->kernel[0]) || !dp_within(node->pad[1], node->kernel[1]))
        return dp_fail(err, DP_BAD_DATA, "its shift is not within a window");
    DP_TRY(dp_check_weights(&node->weight, "position bias", node->groups * tokens * tokens, err));
    DP_TRY(dp_check_weights(&node->bias, "padding", in->c, err));
    return dp_set_shape(step, in->h, in->w, in->c / 3, err);
}

static double value_at(const dp_step *step, const dp_exact_tensor *in, int y, int x, int c)
{
    return y < in->h && x < in->w ? dp_exact_pixel(in, y, x)[c] : step->node->bias.values[c];
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    dp_window_axis down = dp_window_axis_of(step, DP_ROWS),
                   across = dp_window_axis_of(step, DP_COLUMNS);
    int channels = step->out.c, depth = channels / step->node->groups, tokens = window_tokens(step);
    int row = (y - down.shift + down.padded) % down.padded;
    int column = (x - across.shift + across.padded) % across.padded;
    int query = row % down.window * across.window + column % across.window;
    for (int head = 0; head < step->node->groups; head++) {
        dp_blend blend = {-INFINITY, 0};
        for (int key = 0; key < tokens; key++) {
            int i = row - row % down.window + key / across.window;
            int j = column - column % across.window + key % across.window;
            int key_y = dp_unrolled(down, i), key_x = dp_unrolled(across, j);
            double logit = 0, value[MAX_HEAD_DEPTH];
            for (int k = 0, c = head * depth; k < depth; k++, c++) {
                logit +=
                    dp_exact_pixel(in, y, x)[c] * value_at(step, in, key_y, key_x, channels + c);
                value[k] = value_at(step, in, key_y, key_x, 2 * channels + c);
            }
            logit = logit / sqrt(depth) +
                    step->node->weight.values[((size_t)head * tokens + key) * tokens + query];
            if (dp_wraps(down, i) != dp_wraps(down, row) ||
                dp_wraps(across, j) != dp_wraps(across, column))
                logit += DP_ACROSS_THE_SEAM;
            dp_blend_exactly(&blend, logit, value, depth, out + head * depth);
        }
    }
}

static dp_tiling tiling(const dp_step *step)
{
    const dp_node *node = step->node;
    int depth = step->out.c / node->groups;
    return (dp_tiling){DP_KERNEL_window_attention,
                       node->kernel[0],
                       node->kernel[1],
                       .task_tiles = 1,
                       .channel_unit = depth,
                       .scratch_bytes = dp_attention_scratch(window_tokens(step), depth, depth),
                       .all_at_once = node->pad[0] || node->pad[1]};
}

static dp_rect needs(const dp_step *step, int operand, dp_rect part)
{
    return step->tiling.all_at_once ? dp_whole(step->in[operand]) : part;
}

static double flops(const dp_step *step)
{
    return 4.0 * window_tokens(step);
}

const dp_op dp_op_window_attention = {
    .name = "window_attention",
    .min_operands = 1,
    .max_operands = 1,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = needs,
    .flops = flops,
};
