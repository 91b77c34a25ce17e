/* Where a padded tensor's pixels come from, which reference and kernel share. */
#ifndef DP_OPS_PAD_H
#define DP_OPS_PAD_H

#include "engine/ops/common.h"
#include "engine/ops/modes.h"

/* -1 where the constant goes. */
static inline int dp_pad_source(const dp_step *step, int axis, int at)
{
    int side = dp_side(step->in[0], axis), source = at - step->node->pad[axis];
    if (dp_within(source, side))
        return source;
    switch (step->node->mode) {
    case DP_REFLECT:
        return source < 0 ? -source : 2 * (side - 1) - source;
    case DP_REPLICATE:
        return dp_clamp(source, 0, side - 1);
    case DP_CIRCULAR:
        return (source % side + side) % side;
    default:
        return -1;
    }
}

#endif
