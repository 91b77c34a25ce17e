/* The softmax of each pixel's channels, or its logarithm. */
#include <math.h>

#include "engine/ops/common.h"
#include "engine/ops/modes.h"

static const char *const MODES[] = {"plain", "log", NULL};

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    const double *values = dp_exact_pixel(in, y, x);
    double largest = -INFINITY, sum = 0;
    for (int c = 0; c < in->c; c++)
        largest = fmax(largest, values[c]);
    for (int c = 0; c < in->c; c++)
        sum += exp(values[c] - largest);
    for (int c = 0; c < in->c; c++) {
        double logarithm = values[c] - largest - log(sum);
        out[c] = step->node->mode == DP_LOG_SOFTMAX ? logarithm : exp(logarithm);
    }
}

static double flops(const dp_step *step)
{
    (void)step;
    return 5;
}

static dp_tiling tiling(const dp_step *step)
{
    return dp_tile_pixels(DP_KERNEL_softmax, 4.0 * step->out.c);
}

const dp_op dp_op_softmax = {
    .name = "softmax",
    .min_operands = 1,
    .max_operands = 1,
    .modes = MODES,
    .infer = dp_infer_same_shape,
    .reference = reference,
    .tiling = tiling,
    .needs = dp_needs_same_pixels,
    .flops = flops,
};
