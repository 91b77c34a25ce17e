/* Functions of vectors, each a fixed sequence of IEEE operations. */
#ifndef DP_SIMD_MATHS_H
#define DP_SIMD_MATHS_H

#include "engine/simd/vec.h"

INLINE vf vf_clamp(vf x, float low, float high)
{
    return vf_min(vf_splat(high), vf_max(vf_splat(low), x));
}

/* The maximum, but a NaN on either side comes through. */
INLINE vf vf_larger(vf a, vf b)
{
    return vf_add(vf_max(a, b), vf_clamp(a, 0, 0)); /* the clamp is 0 or NaN */
}

/* Within 2 units in the last place. It saturates at ±80, well short of infinity and denormals. */
INLINE vf vf_exp(vf x)
{
    /* Adding this rounds to a whole number and leaves it, plus the exponent bias, in the low bits.
     */
    const vf rounder = vf_splat(0x1.8p23f + 127);
    x = vf_clamp(x, -80, 80);
    vf biased = vf_fma(x, vf_splat(0x1.715476p0f), rounder);
    vf twos = vf_sub(biased, rounder);
    vf rest = vf_fma(twos, vf_splat(-0x1.62e4p-1f), x); /* ln 2, in two parts */
    rest = vf_fma(twos, vf_splat(-0x1.7f7d1cp-20f), rest);

    vf sum = vf_fma(vf_splat(0x1.0fa82p-7f), rest, vf_splat(0x1.573a6cp-5f)); /* minimax */
    sum = vf_fma(sum, rest, vf_splat(0x1.555a6cp-3f));
    sum = vf_fma(sum, rest, vf_splat(0x1.fffdc6p-2f));
    sum = vf_fma(sum, rest, vf_splat(0x1.fffff6p-1f));
    sum = vf_fma(sum, rest, vf_splat(1));
    return vf_mul(sum, vf_low_bits_to_exponent(biased));
}

/* numerator / (1 + exp(-x)) */
INLINE vf vf_logistic(vf numerator, vf x)
{
    return vf_div(numerator, vf_add(vf_splat(1), vf_exp(vf_sub(vf_splat(0), x))));
}

INLINE vf vf_hardsigmoid(vf x)
{
    return vf_clamp(vf_fma(x, vf_splat(1.0f / 6), vf_splat(0.5f)), 0, 1);
}

#endif
