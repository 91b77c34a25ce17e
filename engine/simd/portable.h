#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define DP_ISA_NAME(name) name##_portable
enum { LANES = 1, TILE_VECTORS = 2 };
typedef float vf;

#define vf_load(from) (*(from))
#define vf_store(to, value) (*(to) = (value))
#define vf_load_part(from, n) vf_load(from)
#define vf_store_part(to, value, n) vf_store(to, value)
#define vf_splat(x) ((float)(x))
#define vf_add(a, b) ((a) + (b))
#define vf_sub(a, b) ((a) - (b))
#define vf_mul(a, b) ((a) * (b))
#define vf_div(a, b) ((a) / (b))
#define vf_sqrt sqrtf
#define vf_if_less(a, b, c, d) ((a) < (b) ? (c) : (d))

INLINE vf vf_max(vf a, vf b)
{
    return a > b ? a : b;
}

INLINE vf vf_min(vf a, vf b)
{
    return a < b ? a : b;
}

/* Without the instruction, fmaf is slow. In double the product is exact, and rounding the sum twice
 * is the same as once unless the first lands halfway between two floats, or among the denormals. */
INLINE vf vf_fma(vf a, vf b, vf c)
{
#ifndef FP_FAST_FMAF
    double sum = (double)a * b + c;
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    if ((bits & 0x1fffffff) != 0x10000000 && (fabs(sum) >= FLT_MIN || sum == 0))
        return (float)sum;
#endif
    return fmaf(a, b, c);
}

INLINE vf vf_low_bits_to_exponent(vf x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits <<= 23;
    memcpy(&x, &bits, sizeof x);
    return x;
}

INLINE vf vf_biased_exponent(vf x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (float)(bits >> 23);
}
