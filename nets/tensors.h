/* Arrays for a runner's inputs and outputs, where the caller has none. Each call fills the first of
 * DP_MAX_PORTS arrays, which start as zeros; free them even after a failure. */
#ifndef DP_TENSORS_H
#define DP_TENSORS_H

#include "nets/runner_state.h"

/* Seeded noise from 0 to 1. */
dp_status dp_noise_inputs(const dp_runner *runner, dp_array *inputs, dp_error *err);
void dp_tensors_free(dp_array *arrays);

#endif
