/* The operators' modes, which their kernels share. Each follows the order of its op's names. */
#ifndef DP_OPS_MODES_H
#define DP_OPS_MODES_H

enum { DP_ADD_THEN_ACTIVATE, DP_ACTIVATE_THEN_ADD }; /* a convolution's residual */
enum { DP_ADD, DP_SUBTRACT, DP_MULTIPLY, DP_DIVIDE };
enum { DP_MEAN, DP_SUM, DP_LARGEST };

#endif
