/* Functions of vectors, each a fixed sequence of IEEE operations. */
#ifndef DP_SIMD_MATHS_H
#define DP_SIMD_MATHS_H

#include <math.h>

#include "engine/base/numbers.h"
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

INLINE vf vf_smaller(vf a, vf b)
{
    return vf_add(vf_min(a, b), vf_clamp(a, 0, 0));
}

INLINE vf vf_abs(vf x)
{
    return vf_max(x, vf_sub(vf_splat(0), x));
}

/* The coefficients run from the highest power down. */
INLINE vf vf_polynomial(vf x, const float *coefficients, int count)
{
    vf sum = vf_splat(coefficients[0]);
    UNROLLED (i, count - 1)
        sum = vf_fma(sum, x, vf_splat(coefficients[i + 1]));
    return sum;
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

/* Overflows and underflows as exp does. */
INLINE vf vf_exp_unbounded(vf x)
{
    vf root = vf_exp(vf_mul(x, vf_splat(0.5f)));
    return vf_mul(root, root);
}

/* exp(x) - 1, by its series where the subtraction would cancel. */
INLINE vf vf_expm1(vf x)
{
    static const float SERIES[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1};
    return vf_if_less(vf_abs(x), vf_splat(0.25f),
                      vf_mul(x, vf_polynomial(x, SERIES, DP_COUNT(SERIES))),
                      vf_sub(vf_exp(x), vf_splat(1)));
}

/* x / (x + 2) */
INLINE vf vf_over_two_more(vf x)
{
    return vf_div(x, vf_add(x, vf_splat(2)));
}

/* log(1 + x) for x from -1/2 to 1, by the series of 2 atanh(x / (x + 2)). */
INLINE vf vf_log1p(vf x)
{
    static const float SERIES[] = {2.0f / 13, 2.0f / 11, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2};
    vf ratio = vf_over_two_more(x);
    return vf_mul(ratio, vf_polynomial(vf_mul(ratio, ratio), SERIES, DP_COUNT(SERIES)));
}

INLINE vf vf_log(vf x)
{
    /* Moving x 32 binades towards 1 keeps denormals and overflow out of the exponents. */
    const vf one = vf_splat(1), zero = vf_splat(0);
    vf tame = vf_mul(x, vf_if_less(x, one, vf_splat(0x1p32f), vf_splat(0x1p-32f)));
    vf biased = vf_biased_exponent(vf_mul(tame, vf_splat((float)M_SQRT2)));
    vf near_one = vf_mul(tame, vf_low_bits_to_exponent(vf_sub(vf_splat(0x1.8p23f + 254), biased)));
    vf twos = vf_sub(biased, vf_if_less(x, one, vf_splat(127 + 32), vf_splat(127 - 32)));
    vf result = vf_fma(twos, vf_splat((float)M_LN2), vf_log1p(vf_sub(near_one, one)));
    result = vf_if_less(zero, x, result, vf_if_less(x, zero, vf_splat(NAN), vf_splat(-INFINITY)));
    return vf_if_less(x, vf_splat(INFINITY), result, x);
}

INLINE vf vf_tanh(vf x)
{
    return vf_over_two_more(vf_expm1(vf_add(x, x)));
}

INLINE vf vf_softplus(vf x)
{
    return vf_add(vf_max(vf_splat(0), x), vf_log1p(vf_exp(vf_sub(vf_splat(0), vf_abs(x)))));
}

/* With e = exp(x), tanh(softplus(x)) is n / (n + 2) for n = e (e + 2). */
INLINE vf vf_mish(vf x)
{
    vf e = vf_exp(vf_min(vf_splat(20), x));
    return vf_mul(x, vf_over_two_more(vf_mul(e, vf_add(e, vf_splat(2)))));
}

/* The normal distribution's share above t, for t from 0 to 6, within 3e-7. Its eighth root is
 * gentle enough for a short minimax polynomial, which spares a division and an exponential. */
INLINE vf vf_normal_tail(vf t)
{
    static const float ROOT[] = {-0x1.362f5ap-22f, 0x1.eef356p-18f, -0x1.f435aep-15f,
                                 0x1.0f1cb2p-15f,  0x1.8b4662p-10f, -0x1.621d94p-11f,
                                 -0x1.058a36p-5f,  -0x1.769c82p-4f, 0x1.d5818ep-1f};
    vf tail = vf_polynomial(t, ROOT, DP_COUNT(ROOT));
    UNROLLED (squaring, 3)
        tail = vf_mul(tail, tail);
    return tail;
}

INLINE vf vf_gelu(vf x)
{
    vf t = vf_min(vf_splat(6), vf_abs(x));
    return vf_sub(vf_max(vf_splat(0), x), vf_mul(t, vf_normal_tail(t)));
}

INLINE vf vf_erf(vf x)
{
    static const float SERIES[] = {-1.0f / 1320, 1.0f / 216, -1.0f / 42, 0.1f, -1.0f / 3, 1};
    vf near = vf_mul(vf_mul(x, vf_splat((float)M_2_SQRTPI)),
                     vf_polynomial(vf_mul(x, x), SERIES, DP_COUNT(SERIES)));
    vf t = vf_min(vf_splat(6), vf_mul(vf_abs(x), vf_splat((float)M_SQRT2)));
    vf far = vf_fma(vf_normal_tail(t), vf_splat(-2), vf_splat(1));
    far = vf_if_less(x, vf_splat(0), vf_sub(vf_splat(0), far), far);
    return vf_if_less(vf_abs(x), vf_splat(0.5f), near, far);
}

#endif
