/* Fills its output from a strided walk over the operand. That one idea covers reshape, permute,
 * general slices, repetition and pixel shuffle. A walk in plain order becomes a view. */
#include "engine/ops/common.h"

static dp_status infer(dp_step *step, dp_error *err)
{
    DP_TRY(dp_infer_stated_shape(step, err));
    return dp_check_walk(&step->layout, dp_elements(&step->out), dp_elements(step->in[0]), err);
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    const dp_layout *walk = &step->layout;
    for (int c = 0; c < step->out.c; c++) {
        int rest = (y * step->out.w + x) * step->out.c + c, source = walk->offset;
        for (int i = DP_MAX_RANK - 1; i >= 0; i--) {
            source += rest % walk->dims[i] * walk->strides[i];
            rest /= walk->dims[i];
        }
        out[c] = in->data[source];
    }
}

static dp_tiling tiling(const dp_step *step)
{
    return dp_tile_pixels(DP_KERNEL_gather, 2.0 * step->out.c);
}

const dp_op dp_op_gather = {
    .name = "gather",
    .min_operands = 1,
    .max_operands = 1,
    .reads_flat = true,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = dp_needs_everything,
};
