/* An operator is one table entry. Planner, executor, benchmark and tests all work from it. */
#ifndef DP_OP_H
#define DP_OP_H

#include "engine/base/fail.h"
#include "engine/graph.h"

/* Each kernel is one function in engine/kernels, compiled once per instruction set. */
/* clang-format off */
#define DP_FLOAT_KERNELS(X)                                                                        \
    X(direct) X(transposed) X(winograd) X(depthwise) X(carafe) X(reduce) X(activate) X(binary)     \
    X(concat) X(slice) X(gather) X(pool) X(resize) X(pad) X(take) X(reduce_channels)               \
    X(layer_norm) X(softmax) X(group_statistics) X(affine) X(matmul) X(attention)                  \
    X(window_attention) X(sliding)
#define DP_KERNELS(X) DP_FLOAT_KERNELS(X) X(int8)
#define DP_KERNEL_ID(name) DP_KERNEL_##name,
/* clang-format on */

typedef enum { DP_NO_KERNEL, DP_KERNELS(DP_KERNEL_ID) DP_KERNEL_COUNT } dp_kernel_id;

typedef struct dp_step dp_step;

/* How a step's work may be cut up. No cut changes a bit of the result. */
typedef struct {
    dp_kernel_id kernel;
    int tile_h, tile_w; /* the least that it computes, on a grid anchored to the whole tensor */
    int task_tiles;     /* the most tiles in one call */
    int channel_unit;   /* a call may take a multiple of this many channels; 0: only all */
    size_t scratch_bytes;
    int least_slice;  /* calls this narrow repeat little work, so threads may trade them; or 0 */
    bool all_at_once; /* a tile's results land elsewhere, so all or none must be computed */

    /* Optional: replaces the operator's `bound`, for a kernel in which a tile's pixels share
     * their roundings. It gives [pixel][channel]. */
    void (*tile_bound)(const dp_step *step, const dp_exact_tensor *in, dp_rect tile, double *out);
} dp_tiling;

/* A node at one input size. */
struct dp_step {
    const dp_node *node;
    dp_layout layout;
    const dp_tensor *in[DP_MAX_OPERANDS];
    dp_tensor out;
    dp_tiling tiling;
};

enum { DP_MAX_TASK_RUNS = 256 };

/* What one kernel call computes: runs of whole tiles, each one tile high, and a channel range. */
typedef struct {
    const dp_rect *runs;
    int run_count, tile_count;
    int c0, c1;
    void *scratch;
    bool narrow_loads; /* they suit the core that this thread is on */
} dp_part;

typedef void dp_kernel(const dp_step *step, const dp_part *part);

typedef struct {
    double flops, bytes;
} dp_cost;

typedef struct dp_op {
    const char *name;
    int min_operands, max_operands;
    const char *const *modes; /* ends with NULL */
    bool reads_flat;          /* its operands must be packed, as it indexes across pixels */
    bool activates;           /* it ends with the node's activation */

    /* Checks attributes and weights against the operands' shapes and sets the output's. */
    dp_status (*infer)(dp_step *step, dp_error *err);

    /* Optional: refuses weights whose values the kernel cannot take. Run once, as a model opens. */
    dp_status (*check_values)(const dp_step *step, dp_error *err);

    /* Optional: picks the step's algorithm, and notes it in the node. Run once too. */
    void (*choose)(const dp_step *step, dp_node *node);

    /* The specification: all channels of one output pixel, in plain double precision. */
    void (*reference)(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out);

    /* How far the kernel's roundings may take each of those values; NULL if it rounds nothing. */
    void (*bound)(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out);

    dp_tiling (*tiling)(const dp_step *step);

    /* The pixels of an operand that `part` of the output reads; may reach outside it. */
    dp_rect (*needs)(const dp_step *step, int operand, dp_rect part);

    /* Arithmetic per output element, by the textbook's count; NULL for none. */
    double (*flops)(const dp_step *step);

    /* Optional: how many floats its weights take once transformed (0: read in place), and how. */
    size_t (*transformed_size)(const dp_step *step);
    void (*transform)(const dp_step *step, float *out);
} dp_op;

extern const dp_op dp_op_input, dp_op_constant, dp_op_conv, dp_op_conv_transpose, dp_op_carafe,
    dp_op_reduce, dp_op_activate, dp_op_binary, dp_op_concat, dp_op_slice, dp_op_gather, dp_op_pool,
    dp_op_adaptive_pool, dp_op_resize, dp_op_pad, dp_op_take, dp_op_layer_norm, dp_op_softmax,
    dp_op_group_statistics, dp_op_affine, dp_op_matmul, dp_op_attention, dp_op_window_attention,
    dp_op_conv_int8;

/* NULL if there is none of that name. */
const dp_op *dp_op_find(const char *name);

/* The table's entries in turn; NULL past the last. */
const dp_op *dp_op_at(int index);

/* Of the whole step: its arithmetic, and operands, weights and output each moved once. */
dp_cost dp_step_cost(const dp_step *step);

const char *dp_kernel_name(dp_kernel_id kernel);

#endif
