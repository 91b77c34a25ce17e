/* Joins tensors along `axis`. Along channels the planner has their makers write in place. */
#include <string.h>

#include "engine/ops/common.h"

static dp_status infer(dp_step *step, dp_error *err)
{
    int axis = step->node->axis;
    if (axis > DP_CHANNELS)
        return dp_fail(err, DP_BAD_DATA, "there is no axis %d", axis);
    int64_t joined[3] = {step->in[0]->h, step->in[0]->w, step->in[0]->c};
    for (int i = 1; i < step->node->operand_count; i++) {
        int shape[3] = {step->in[i]->h, step->in[i]->w, step->in[i]->c};
        for (int other = 0; other < 3; other++)
            if (other != axis && shape[other] != joined[other])
                return dp_fail(err, DP_BAD_DATA, "operand %d does not line up with the first", i);
        joined[axis] += shape[axis];
    }
    return dp_set_shape(step, joined[DP_ROWS], joined[DP_COLUMNS], joined[DP_CHANNELS], err);
}

static dp_rect needs(const dp_step *step, int operand, dp_rect part)
{
    int y = 0, x = 0;
    for (int i = 0; i < operand; i++) {
        y += step->node->axis == DP_ROWS ? step->in[i]->h : 0;
        x += step->node->axis == DP_COLUMNS ? step->in[i]->w : 0;
    }
    return (dp_rect){part.y0 - y, part.x0 - x, part.y1 - y, part.x1 - x};
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    for (int i = 0; i < step->node->operand_count; i++) {
        if (dp_within(y, in[i].h) && dp_within(x, in[i].w)) {
            memcpy(out, dp_exact_pixel(&in[i], y, x), in[i].c * sizeof *out);
            out += in[i].c;
        }
        y -= step->node->axis == DP_ROWS ? in[i].h : 0;
        x -= step->node->axis == DP_COLUMNS ? in[i].w : 0;
    }
}

static dp_tiling tiling(const dp_step *step)
{
    return dp_tile_pixels(DP_KERNEL_concat, step->out.c);
}

const dp_op dp_op_concat = {
    .name = "concat",
    .min_operands = 1,
    .max_operands = DP_MAX_OPERANDS,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = needs,
};
