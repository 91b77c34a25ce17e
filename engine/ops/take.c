/* Picks rows, columns or channels, as `axis` says, by the indices that are the second operand's
 * channels. An index outside the tensor picks the nearest that there is. */
#include "engine/ops/common.h"

static dp_status infer(dp_step *step, dp_error *err)
{
    const dp_tensor *in = step->in[0], *indices = step->in[1];
    if (step->node->axis > DP_CHANNELS || indices->h != 1 || indices->w != 1)
        return dp_fail(err, DP_BAD_DATA, "it needs an axis and one pixel of indices");
    int shape[3] = {in->h, in->w, in->c};
    shape[step->node->axis] = indices->c;
    return dp_set_shape(step, shape[DP_ROWS], shape[DP_COLUMNS], shape[DP_CHANNELS], err);
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    int axis = step->node->axis;
    for (int c = 0; c < step->out.c; c++) {
        int at[3] = {y, x, c};
        at[axis] = dp_index_within(in[1].data[at[axis]], dp_side(step->in[0], axis));
        out[c] = dp_exact_pixel(in, at[DP_ROWS], at[DP_COLUMNS])[at[DP_CHANNELS]];
    }
}

static dp_rect needs(const dp_step *step, int operand, dp_rect part)
{
    return operand || step->node->axis != DP_CHANNELS ? dp_whole(step->in[operand]) : part;
}

static dp_tiling tiling(const dp_step *step)
{
    dp_tiling cut = dp_tile_pixels(DP_KERNEL_take, step->out.c);
    cut.scratch_bytes = (size_t)step->out.c * sizeof(int);
    return cut;
}

const dp_op dp_op_take = {
    .name = "take",
    .min_operands = 2,
    .max_operands = 2,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = needs,
};
