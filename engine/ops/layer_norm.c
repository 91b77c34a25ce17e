/* Brings each pixel's channels to mean 0 (unless the mode is "rms") and mean square 1, then applies
 * a gain and a bias. The first scalar is the epsilon. */
#include <math.h>

#include "engine/ops/common.h"
#include "engine/ops/modes.h"

static const char *const MODES[] = {"centred", "rms", NULL};

static dp_status infer(dp_step *step, dp_error *err)
{
    DP_TRY(dp_check_gain_and_bias(step, err));
    return dp_infer_same_shape(step, err);
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    const dp_node *node = step->node;
    const double *values = dp_exact_pixel(in, y, x);
    double mean = 0, variance = 0;
    for (int c = 0; c < in->c && node->mode == DP_CENTRED; c++)
        mean += values[c] / in->c;
    for (int c = 0; c < in->c; c++)
        variance += (values[c] - mean) * (values[c] - mean) / in->c;
    for (int c = 0; c < in->c; c++) {
        double normal = (values[c] - mean) / sqrt(variance + node->scalars[0]);
        out[c] = dp_activate_exactly(node->activation,
                                     normal * node->weight.values[c] + node->bias.values[c]);
    }
}

static double flops(const dp_step *step)
{
    (void)step;
    return 8;
}

static dp_tiling tiling(const dp_step *step)
{
    return dp_tile_pixels(DP_KERNEL_layer_norm, 2.0 * step->out.c);
}

const dp_op dp_op_layer_norm = {
    .name = "layer_norm",
    .min_operands = 1,
    .max_operands = 1,
    .modes = MODES,
    .activates = true,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = dp_needs_same_pixels,
    .flops = flops,
};
