/* The operators' modes, which their kernels share. Each follows the order of its op's names. */
#ifndef DP_OPS_MODES_H
#define DP_OPS_MODES_H

enum { DP_ADD_THEN_ACTIVATE, DP_ACTIVATE_THEN_ADD }; /* a convolution's residual */
enum {
    DP_ADD,
    DP_SUBTRACT,
    DP_MULTIPLY,
    DP_DIVIDE,
    DP_MAXIMUM,
    DP_MINIMUM,
    DP_LEAK,
    DP_LESS,
    DP_KEEP
};
enum { DP_MEAN, DP_SUM, DP_LARGEST };
enum { DP_POOL_MAX, DP_POOL_MEAN, DP_POOL_PADDED_MEAN };
enum {
    DP_NEAREST,
    DP_NEAREST_EXACT,
    DP_BILINEAR,
    DP_BILINEAR_CORNERS,
    DP_BICUBIC,
    DP_BICUBIC_CORNERS
};
enum { DP_CONSTANT, DP_REFLECT, DP_REPLICATE, DP_CIRCULAR };
enum { DP_CENTRED, DP_RMS };
enum { DP_SOFTMAX, DP_LOG_SOFTMAX };

#endif
