/* The window that one output of a pool covers, which reference and kernel share. */
#ifndef DP_OPS_POOL_H
#define DP_OPS_POOL_H

#include "engine/ops/filter.h"
#include "engine/ops/modes.h"

/* Along one axis: every `gap`th input from `first` to before `end`, and an average's divisor. */
typedef struct {
    int first, end, gap, count;
} dp_window;

static inline dp_window dp_pool_window(const dp_step *step, int axis, int at)
{
    const dp_node *node = step->node;
    int side = dp_side(step->in[0], axis);
    if (node->op == &dp_op_adaptive_pool) {
        int64_t outputs = dp_side(&step->out, axis);
        int first = (int)((int64_t)at * side / outputs);
        int end = (int)(((at + (int64_t)1) * side + outputs - 1) / outputs);
        return (dp_window){first, end, 1, end - first};
    }
    int start = at * node->stride[axis] - node->pad[axis], gap = node->dilation[axis];
    int stop = start + dp_window_span(node, axis);
    int first = start < 0 ? start + dp_round_up(-start, gap) : start, end = dp_min(stop, side);
    int padded = dp_min(stop, side + node->pad[axis]) - start;
    return (dp_window){first, end, gap, node->mode == DP_POOL_PADDED_MEAN ? padded : end - first};
}

#endif
