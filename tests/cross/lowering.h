/* Clang has no portable IR for these two AVX-512 instructions, so they are spelt out as Intel
 * defines them: the first operand if it is greater (or less), else the second. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define FIRST_IF(test, a, b)                                                                       \
    __builtin_ia32_selectps_512(__builtin_ia32_cmpps512_mask(a, b, test, 0xffff, 4), a, b)
#define __builtin_ia32_maxps512(a, b, rounding) FIRST_IF(_CMP_GT_OQ, a, b)
#define __builtin_ia32_minps512(a, b, rounding) FIRST_IF(_CMP_LT_OQ, a, b)
/* NOLINTEND(bugprone-reserved-identifier) */
