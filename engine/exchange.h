/* Moves a context's inputs and outputs between PyTorch's order and the engine's. */
#ifndef DP_EXCHANGE_H
#define DP_EXCHANGE_H

#include "engine/context.h"

void dp_context_put(dp_context *context, int input, const float *values);

/* Every NaN comes out as the same one, since CPUs differ in the sign and payload they give it. */
void dp_context_get(const dp_context *context, int output, float *values);

/* Reads back an input that was filled in place. */
void dp_context_get_input(const dp_context *context, int input, float *values);

#endif
