/* Adds rows and columns at the edges, or where `pad` is negative takes them away. The constant is
 * the first scalar. A circular pad that takes from one side what it adds to the other is a roll. */
#include "engine/ops/pad.h"

static const char *const MODES[] = {"constant", "reflect", "replicate", "circular", NULL};

static dp_status infer(dp_step *step, dp_error *err)
{
    const dp_tensor *in = step->in[0];
    const int *pad = step->node->pad;
    for (int side = 0; side < 4; side++)
        if (step->node->mode == DP_REFLECT && pad[side] >= dp_side(in, side % 2))
            return dp_fail(err, DP_BAD_DATA, "it reflects more than there is");
    return dp_set_shape(step, in->h + pad[0] + pad[2], in->w + pad[1] + pad[3], in->c, err);
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    int i = dp_pad_source(step, DP_ROWS, y), j = dp_pad_source(step, DP_COLUMNS, x);
    for (int c = 0; c < in->c; c++)
        out[c] = i < 0 || j < 0 ? (float)step->node->scalars[0] : dp_exact_pixel(in, i, j)[c];
}

/* Neither end ever moves back as the output's moves on, which a ring of rows relies on. */
static void reach(const dp_step *step, int axis, int *first, int *end)
{
    int side = dp_side(step->in[0], axis), mode = step->node->mode;
    int before = step->node->pad[axis], after = step->node->pad[axis + 2];
    *first -= before;
    *end -= before;
    if (mode == DP_CIRCULAR && (before > 0 || after > 0)) {
        *first = 0;
        *end = side;
    } else if (mode != DP_CONSTANT) {
        *first = dp_min(*first, side - 1 - (mode == DP_REFLECT ? after : 0));
        *end = dp_max(*end, 1 + (mode == DP_REFLECT ? before : 0));
    }
}

static dp_rect needs(const dp_step *step, int operand, dp_rect part)
{
    (void)operand;
    reach(step, DP_ROWS, &part.y0, &part.y1);
    reach(step, DP_COLUMNS, &part.x0, &part.x1);
    return part;
}

static dp_tiling tiling(const dp_step *step)
{
    return dp_tile_pixels(DP_KERNEL_pad, step->out.c);
}

const dp_op dp_op_pad = {
    .name = "pad",
    .min_operands = 1,
    .max_operands = 1,
    .modes = MODES,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = needs,
};
