/* `channels` channels from `offset` on. The planner usually makes it a view of its operand. */
#include <string.h>

#include "engine/ops/common.h"

static dp_status infer(dp_step *step, dp_error *err)
{
    const dp_tensor *in = step->in[0];
    if (step->layout.offset + step->node->channels > in->c)
        return dp_fail(err, DP_BAD_DATA, "it reaches past the operand's %d channels", in->c);
    return dp_set_shape(step, in->h, in->w, step->node->channels, err);
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    memcpy(out, dp_exact_pixel(in, y, x) + step->layout.offset, step->out.c * sizeof *out);
}

static dp_tiling tiling(const dp_step *step)
{
    return dp_tile_pixels(DP_KERNEL_slice, step->out.c);
}

const dp_op dp_op_slice = {
    .name = "slice",
    .min_operands = 1,
    .max_operands = 1,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = dp_needs_same_pixels,
};
