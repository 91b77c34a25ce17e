/* The matrix product under every dense layer. It reads its left side through row pointers, so
 * nothing is unfolded, and its right side from the weights' panels, so nothing is packed at run
 * time. */
#ifndef DP_GEMM_H
#define DP_GEMM_H

#include "engine/kernels/kernels.h"
#include "engine/ops/filter.h"

enum { TILE_COLUMNS = TILE_VECTORS * LANES };

/* The depth comes in segments, such as a convolution's taps, each with its own row pointers. */
typedef struct {
    int rows, segments, depth; /* the depth of one segment */
    const float *const *in;    /* [segment][row] */
    float *const *out;         /* [row] */
    ptrdiff_t in_offset, out_offset;
    const size_t *segment_weights; /* where each segment starts in a panel */
    const float *weights, *bias;   /* of column 0; the bias may be NULL */
    size_t panel_size;
} dp_product;

/* Each output is its bias, then one FMA for each segment and depth in ascending order. `first` is a
 * multiple of the panel's or the register tile's width, whichever is less. */
#define dp_gemm DP_ISA_NAME(dp_gemm)
void dp_gemm(const dp_product *product, int first, int end);

#endif
