/* Finds the kernels that this CPU can run. */
#ifndef DP_CPU_H
#define DP_CPU_H

#include "engine/isa.h"
#include "engine/op.h"

/* Indexed by dp_kernel_id; NULL if the instruction set is not available. */
dp_kernel *const *dp_cpu_kernels(dp_isa isa);

#endif
