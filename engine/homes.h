/* The planner's record of where each tensor lives. */
#ifndef DP_HOMES_H
#define DP_HOMES_H

#include "engine/op.h"

enum { DP_OWN_HOME = -1 };

typedef struct {
    int host;        /* the tensor that it is a view of, or DP_OWN_HOME */
    int channel;     /* where it starts in the host's pixel */
    bool reshaped;   /* a view with the host's elements, but not its pixels */
    bool stays_flat; /* someone indexes it across pixels, so it must be packed */
    bool hosts;
    int readers; /* steps and outputs */

    /* For a tensor with its own home. */
    int first_use, last_use;
    size_t size, offset; /* in floats */
} dp_home;

/* Makes concatenations, slices and reshapes into views, and takes away their kernels. */
void dp_homes_share(const dp_graph *graph, dp_step *steps, dp_home *homes);

/* The tensor whose memory `node` lives in. */
int dp_home_owner(const dp_home *homes, int node);

/* Gives offsets such that homes in use at the same time never overlap; `total` is in floats. */
dp_status dp_homes_pack(dp_home *homes, int count, size_t *total, dp_error *err);

/* Points every step's output at its place. */
void dp_homes_move_in(const dp_home *homes, int count, float *arena, dp_step *steps);

#endif
