/* Times a model from input tensor to results, as a whole and layer by layer. */
#ifndef DP_BENCH_H
#define DP_BENCH_H

#include <stdint.h>
#include <stdio.h>

#include "engine/probes/limits.h"
#include "geometry/image.h"
#include "nets/bench/machine.h"
#include "nets/runner.h"

/* A step of the engine; or what a stage does besides its steps, whose `op` is "stage"; or the work
 * on a photo before the run, whose `op` is "photo". */
typedef struct {
    const char *name, *op, *kernel;
    int height, width, channels;
    double ms, spread_ms; /* the median over the traced runs, and the interquartile range */
    double share;         /* of its output that was computed */
    double flops, bytes;  /* by the textbook's count; each value moved once */
} dp_layer_time;

/* A step that only views another tensor takes no time, and is left out of tables. */
static inline bool dp_layer_is_view(const dp_layer_time *layer)
{
    return layer->channels && !layer->bytes;
}

typedef struct {
    int runs, threads;
    dp_isa isa;
    int objects; /* -1 if the model is no detector */
    double median_ms, spread_ms, min_ms, max_ms;
    double p95_ms;         /* at least 95% of the runs took no longer */
    uint64_t input_hash;   /* of the input tensors' values */
    dp_layer_time *layers; /* in the order that they first ran; free it afterwards */
    int layer_count;
} dp_timings;

typedef struct {
    const dp_image *photo;  /* else `inputs`, else seeded noise */
    const char *photo_path; /* if given with the photo, decoding is timed too */
    const dp_array *inputs; /* as many as the model takes */
    int runs;               /* 0: as many as fit in about a second */
    FILE *chrome_trace;     /* if given, gets the events of one run */
} dp_bench_options;

/* The whole runs are timed without the trace hook, and the layers in further runs between them. */
dp_status dp_bench(dp_runner *runner, const dp_bench_options *options, dp_timings *out,
                   dp_error *err);

/* The least time that a layer's algorithm could take on this CPU, and why. */
typedef struct {
    double ms; /* 0 outside the engine's steps */
    bool by_memory;
    double operations; /* those really done, which for Winograd are fewer than the textbook's */
} dp_floor;

dp_floor dp_layer_floor(const dp_layer_time *layer, const dp_limits *limits);

/* Whether two timings differ by more than their noise: both spreads together, and 5%. */
bool dp_times_differ(double ms, double spread_ms, double other_ms, double other_spread_ms);

typedef struct {
    char name[96];
    int layer_count;
    double ms, floor_ms, flops;
} dp_total;

typedef enum { DP_BY_OPERATOR, DP_BY_BLOCK } dp_grouping;

/* Operators come slowest first, and blocks in order. A block is a module's path up to its first
 * number. `out` has room for one total for each layer; returns how many there are. */
int dp_layer_totals(const dp_timings *timings, const dp_limits *limits, dp_grouping by,
                    dp_total *out);

/* A model of one layer with random weights, from text such as "conv,80x80x64,out=128,kernel=3".
 * docs/bench.md lists the layers and their settings. */
dp_status dp_model_of_layer(const char *text, dp_model **out, dp_error *err);

#endif
