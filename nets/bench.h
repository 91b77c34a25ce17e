/* Times a model from input tensor to results, as a whole and layer by layer. */
#ifndef DP_BENCH_H
#define DP_BENCH_H

#include <stdio.h>

#include "geometry/image.h"
#include "nets/runner.h"

/* A step of the engine, or what a stage does besides its steps. */
typedef struct {
    const char *name, *op, *kernel;
    int height, width, channels;
    double ms;    /* the median over the traced runs */
    double share; /* of its output that was computed */
    double flops, bytes;
} dp_layer_time;

typedef struct {
    int runs, threads;
    dp_isa isa;
    int objects; /* -1 if the model is no detector */
    double median_ms, min_ms;
    dp_layer_time *layers; /* in the order that they first ran; free it afterwards */
    int layer_count;
} dp_timings;

typedef struct {
    const dp_image *photo;  /* else `inputs`, else seeded noise */
    const dp_array *inputs; /* as many as the model takes */
    int runs;               /* 0: as many as fit in about a second */
    FILE *chrome_trace;     /* if given, gets the events of one run */
} dp_bench_options;

/* The whole runs are timed without the trace hook, and the layers in further runs with it. */
dp_status dp_bench(dp_runner *runner, const dp_bench_options *options, dp_timings *out,
                   dp_error *err);

/* Milliseconds on a steady clock. */
double dp_now_ms(void);

#endif
