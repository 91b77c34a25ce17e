/* An activation by itself, where no step before it could take it on. */
#include <math.h>

#include "engine/ops/common.h"

static double clamp(double x, double low, double high)
{
    return x < low ? low : x > high ? high : x;
}

double dp_activate_exactly(dp_activation activation, double x)
{
    switch (activation) {
    case DP_RELU:
        return clamp(x, 0, INFINITY);
    case DP_RELU6:
        return clamp(x, 0, 6);
    case DP_SIGMOID:
        return 1 / (1 + exp(-x));
    case DP_SILU:
        return x / (1 + exp(-x));
    case DP_HARDSIGMOID:
        return clamp(x + 3, 0, 6) / 6;
    case DP_HARDSWISH:
        return x * clamp(x + 3, 0, 6) / 6;
    case DP_GELU:
        return x * (1 + erf(x * M_SQRT1_2)) / 2;
    case DP_GELU_TANH:
        return x * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x))) / 2;
    case DP_TANH:
        return tanh(x);
    case DP_MISH:
        return x * tanh(log1p(exp(x)));
    case DP_ELU:
        return x < 0 ? expm1(x) : x;
    case DP_SOFTPLUS:
        return log1p(exp(x));
    case DP_ABS:
        return fabs(x);
    case DP_ERF:
        return erf(x);
    case DP_EXP:
        return exp(x);
    case DP_LOG:
        return log(x);
    case DP_SQRT:
        return sqrt(x);
    default:
        return x;
    }
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    for (int c = 0; c < in->c; c++)
        out[c] = dp_activate_exactly(step->node->activation, dp_exact_pixel(in, y, x)[c]);
}

static dp_tiling tiling(const dp_step *step)
{
    return dp_tile_pixels(DP_KERNEL_activate, 4.0 * step->out.c);
}

const dp_op dp_op_activate = {
    .name = "activate",
    .min_operands = 1,
    .max_operands = 1,
    .activates = true,
    .infer = dp_infer_same_shape,
    .reference = reference,
    .tiling = tiling,
    .needs = dp_needs_same_pixels,
    .flops = dp_one_flop,
};
