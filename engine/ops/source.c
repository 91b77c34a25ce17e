/* Tensors that no step computes: the caller's inputs, and constants from the model. */
#include "engine/ops/common.h"

static dp_status infer_constant(dp_step *step, dp_error *err)
{
    DP_TRY(dp_infer_stated_shape(step, err));
    return dp_check_weights(&step->node->weight, "weight", (int64_t)dp_elements(&step->out), err);
}

static void reference_constant(const dp_step *step, const dp_exact_tensor *in, int y, int x,
                               double *out)
{
    (void)in;
    const float *values = step->node->weight.values + ((size_t)y * step->out.w + x) * step->out.c;
    for (int c = 0; c < step->out.c; c++)
        out[c] = values[c];
}

static dp_tiling tiling(const dp_step *step)
{
    (void)step;
    return dp_tile_pixels(DP_NO_KERNEL, 1);
}

const dp_op dp_op_input = {.name = "input", .infer = dp_infer_stated_shape, .tiling = tiling};

const dp_op dp_op_constant = {
    .name = "constant",
    .infer = infer_constant,
    .reference = reference_constant,
    .tiling = tiling,
};
