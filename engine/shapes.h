/* Works out every tensor's shape for one input size, checking each node on the way. */
#ifndef DP_SHAPES_H
#define DP_SHAPES_H

#include "engine/op.h"

typedef struct {
    dp_step *steps; /* one for each node; release with free */
    dp_layout inputs[DP_MAX_PORTS], outputs[DP_MAX_PORTS];
} dp_shapes;

dp_status dp_shapes_infer(const dp_graph *graph, int height, int width, dp_shapes *out,
                          dp_error *err);

#endif
