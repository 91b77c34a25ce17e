#include <immintrin.h>

#define DP_ISA_NAME(name) name##_avx512
enum { LANES = 16, TILE_VECTORS = 4 };
typedef __m512 vf;

#define vf_load _mm512_loadu_ps
#define vf_store _mm512_storeu_ps
#define vf_splat _mm512_set1_ps
#define vf_add _mm512_add_ps
#define vf_sub _mm512_sub_ps
#define vf_mul _mm512_mul_ps
#define vf_div _mm512_div_ps
#define vf_sqrt _mm512_sqrt_ps
#define vf_fma _mm512_fmadd_ps
#define vf_max _mm512_max_ps
#define vf_min _mm512_min_ps

#define first_lanes(n) ((__mmask16)((1u << (n)) - 1))
#define vf_load_part(from, n) _mm512_maskz_loadu_ps(first_lanes(n), from)
#define vf_store_part(to, value, n) _mm512_mask_storeu_ps(to, first_lanes(n), value)
#define vf_low_bits_to_exponent(x)                                                                 \
    _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(x), 23))
#define vf_biased_exponent(x) _mm512_cvtepi32_ps(_mm512_srli_epi32(_mm512_castps_si512(x), 23))
#define vf_if_less(a, b, c, d) _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), d, c)
