/* The inside of a runner, for the heads and pipelines. */
#ifndef DP_RUNNER_STATE_H
#define DP_RUNNER_STATE_H

#include "engine/context.h"
#include "geometry/resize/letterbox.h"
#include "nets/runner.h"
#include "weights/contents.h"

struct dp_runner {
    const dp_model *model;
    dp_context *context;
    dp_trace trace;
    bool dense;

    const struct dp_head *head; /* NULL for plain tensors */
    dp_postprocessing rules;    /* the model's, unless a pipeline has changed them */
    int levels;                 /* of a detector's outputs */
    void *settings;             /* the head's own */
};

/* After a failure the runner still works, at its old size. */
dp_status dp_runner_resize(dp_runner *runner, int height, int width, dp_error *err);

/* The stage that moves accepted inputs into the engine. */
void dp_runner_put(dp_runner *runner, const dp_array *inputs);

/* The stage that begins a run. Unless `dense`, it computes only what is needed everywhere. */
void dp_runner_start(dp_runner *runner, bool dense);

#endif
