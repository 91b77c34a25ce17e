/* Decides in what order the steps run, and where each tensor lives in one arena. */
#ifndef DP_PLAN_H
#define DP_PLAN_H

#include "engine/shapes.h"

enum { DP_MAX_CHAIN = 16 };

/* Steps that run together, a band of rows at a time. Each but the last feeds only the next, so its
 * output is a ring of a few rows. Most chains are one step in one band. */
typedef struct {
    const int *nodes;
    int length;
    int band_rows; /* of the last step's output */
} dp_chain;

typedef struct {
    dp_shapes shapes;
    int *order;
    dp_chain *chains;
    int chain_count;
    int eager_chains; /* these come first and always run whole; the rest run on request */
    float *arena;
    size_t arena_bytes;
} dp_plan;

/* A tensor larger than twice `band_bytes` is kept in a ring where it can be. */
dp_status dp_plan_create(const dp_graph *graph, int height, int width, size_t band_bytes,
                         dp_plan *out, dp_error *err);
void dp_plan_release(dp_plan *plan);

/* Moves each step's `ends` on to the row that it reaches in the next band. They start at 0. */
void dp_chain_advance(const dp_chain *chain, const dp_step *steps, int ends[DP_MAX_CHAIN]);

#endif
