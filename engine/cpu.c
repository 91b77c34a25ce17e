#include "engine/cpu.h"

/* The tests lower the AVX-512 kernels to AVX2 instructions, to run them on any machine. */
#ifndef DP_AVX512_FEATURE
#define DP_AVX512_FEATURE "avx512f"
#endif

typedef dp_kernel *const kernel_table[DP_KERNEL_COUNT];
extern kernel_table dp_kernels_portable, dp_kernels_avx2, dp_kernels_avx512, dp_kernels_neon;

dp_kernel *const *dp_cpu_kernels(dp_isa isa)
{
#if defined __x86_64__
    /* These also ask whether the operating system saves the wide registers. */
    if (isa == DP_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return dp_kernels_avx2;
    if (isa == DP_AVX512 && __builtin_cpu_supports(DP_AVX512_FEATURE))
        return dp_kernels_avx512;
#elif defined __aarch64__
    if (isa == DP_NEON)
        return dp_kernels_neon;
#endif
    return isa == DP_PORTABLE ? dp_kernels_portable : NULL;
}

bool dp_isa_available(dp_isa isa)
{
    return dp_cpu_kernels(isa) != NULL;
}

dp_isa dp_isa_best(void)
{
    dp_isa isa = DP_ISA_COUNT - 1;
    while (!dp_isa_available(isa))
        isa--;
    return isa;
}

const char *dp_isa_name(dp_isa isa)
{
    static const char *const names[] = {"best", "portable", "avx2", "avx512", "neon"};
    return dp_within((int)isa, DP_ISA_COUNT) ? names[isa] : "unknown";
}
