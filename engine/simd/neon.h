#include <arm_neon.h>

#define DP_ISA_NAME(name) name##_neon
enum { LANES = 4, TILE_VECTORS = 4 };
typedef float32x4_t vf;

#define vf_load vld1q_f32
#define vf_store vst1q_f32
#define vf_splat vdupq_n_f32
#define vf_add vaddq_f32
#define vf_sub vsubq_f32
#define vf_mul vmulq_f32
#define vf_div vdivq_f32
#define vf_sqrt vsqrtq_f32
#define vf_fma(a, b, c) vfmaq_f32(c, a, b)
#define vf_low_bits_to_exponent(x) vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(x), 23))
#define vf_biased_exponent(x) vcvtq_f32_u32(vshrq_n_u32(vreinterpretq_u32_f32(x), 23))
#define vf_if_less(a, b, c, d) vbslq_f32(vcltq_f32(a, b), c, d)

/* NEON's own fmax and fmin treat NaN and signed zeros differently from x86's. */
INLINE vf vf_max(vf a, vf b)
{
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

INLINE vf vf_min(vf a, vf b)
{
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

INLINE vf vf_load_part(const float *from, int n)
{
    return (vf){from[0], n > 1 ? from[1] : 0, n > 2 ? from[2] : 0, 0};
}

INLINE void vf_store_part(float *to, vf value, int n)
{
    UNROLLED (lane, LANES - 1)
        if (lane < n)
            to[lane] = value[lane];
}
