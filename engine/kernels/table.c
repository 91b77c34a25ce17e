#include "engine/kernels/kernels.h"

#define ENTRY(name) [DP_KERNEL_##name] = KERNEL(name),
dp_kernel *const DP_ISA_NAME(dp_kernels)[DP_KERNEL_COUNT] = {DP_KERNELS(ENTRY)};
