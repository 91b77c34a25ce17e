/* Turns a model's description into the engine's graph. */
#ifndef DP_GRAPH_READER_H
#define DP_GRAPH_READER_H

#include "weights/safetensors.h"

/* The graph points into `description` and `tensors`. Release it even after a failure. */
dp_status dp_graph_read(json_t *description, const dp_safetensors *tensors, dp_graph *out,
                        dp_error *err);

#endif
