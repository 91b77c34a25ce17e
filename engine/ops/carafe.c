/* CARAFE's reassembly: upsamples by `stride`, each output a softmax-weighted blend of the `kernel`
 * window round its source pixel. The second operand holds the logits, [tap][phase] for each source
 * pixel, where the phase is the output's place among that pixel's outputs. */
#include <math.h>

#include "engine/ops/common.h"

static int taps(const dp_step *step)
{
    return step->node->kernel[0] * step->node->kernel[1];
}

static int phases(const dp_step *step)
{
    return step->node->stride[0] * step->node->stride[1];
}

static dp_status infer(dp_step *step, dp_error *err)
{
    const dp_node *node = step->node;
    const dp_tensor *in = step->in[0], *logits = step->in[1];
    if (node->kernel[0] % 2 == 0 || node->kernel[1] % 2 == 0)
        return dp_fail(err, DP_BAD_DATA, "its window has no centre");
    if (logits->h != in->h || logits->w != in->w || logits->c != taps(step) * phases(step))
        return dp_fail(err, DP_BAD_DATA, "it needs %d logits for each pixel",
                       taps(step) * phases(step));
    return dp_set_shape(step, in->h * node->stride[0], in->w * node->stride[1], in->c, err);
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    const int *size = step->node->kernel, *scale = step->node->stride;
    int phase = y % scale[0] * scale[1] + x % scale[1];
    const double *logits = dp_exact_pixel(&in[1], y / scale[0], x / scale[1]) + phase;
    double largest = -INFINITY, total = 0;
    for (int tap = 0; tap < taps(step); tap++)
        largest = fmax(largest, logits[tap * phases(step)]);
    for (int tap = 0; tap < taps(step); tap++)
        total += exp(logits[tap * phases(step)] - largest);

    for (int c = 0; c < in->c; c++)
        out[c] = 0;
    for (int tap = 0; tap < taps(step); tap++) {
        int i = y / scale[0] + tap / size[1] - size[0] / 2;
        int j = x / scale[1] + tap % size[1] - size[1] / 2;
        double weight = exp(logits[tap * phases(step)] - largest) / total;
        if (dp_within(i, in->h) && dp_within(j, in->w))
            for (int c = 0; c < in->c; c++)
                out[c] += weight * dp_exact_pixel(in, i, j)[c];
    }
}

static double flops(const dp_step *step)
{
    return 2.0 * taps(step);
}

static dp_tiling tiling(const dp_step *step)
{
    dp_tiling cut = dp_tile_pixels(DP_KERNEL_carafe, flops(step) * step->out.c / 8);
    cut.tile_h = step->node->stride[0];
    cut.tile_w = step->node->stride[1];
    cut.scratch_bytes = (size_t)step->in[1]->c * sizeof(float);
    return cut;
}

static dp_rect needs(const dp_step *step, int operand, dp_rect part)
{
    const int *scale = step->node->stride;
    int reach_y = operand ? 0 : step->node->kernel[0] / 2;
    int reach_x = operand ? 0 : step->node->kernel[1] / 2;
    return (dp_rect){part.y0 / scale[0] - reach_y, part.x0 / scale[1] - reach_x,
                     dp_divide_up(part.y1, scale[0]) + reach_y,
                     dp_divide_up(part.x1, scale[1]) + reach_x};
}

const dp_op dp_op_carafe = {
    .name = "carafe",
    .min_operands = 2,
    .max_operands = 2,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = needs,
    .flops = flops,
};
