/* What `decapod bench` found, and the forms that it is written in. */
#ifndef DP_CLI_BENCH_REPORT_H
#define DP_CLI_BENCH_REPORT_H

#include <jansson.h>
#include <string.h>

#include "nets/decapod.h"

typedef struct {
    const char *subject; /* the model's path, or the layer's text */
    const char *model;   /* the model's hash, or the layer's text */
    char input[17];      /* the hash of its tensors */
    dp_machine machine;
    dp_threads threads;
    dp_timings timings;
    dp_limits limits;
    dp_total *totals[2]; /* by each dp_grouping */
    int total_counts[2];
    double layers_ms; /* of the run itself, without the photo's rows */
    double load_ms, peak_rss_mb;
    bool dense;
    json_t *earlier; /* NULL, or what --against read */
} cli_benchmark;

/* The photo's own rows come before the run, and are no part of its time. */
static inline bool cli_is_in_run(const char *op)
{
    return strcmp(op, "photo") != 0;
}

/* "memory", "compute", or "" outside the engine's steps. */
static inline const char *cli_limited_by(dp_floor floor)
{
    return !floor.ms ? "" : floor.by_memory ? "memory" : "compute";
}

void cli_bench_print_layers(const cli_benchmark *found, FILE *to);
void cli_bench_print_conditions(const cli_benchmark *found, FILE *to);
void cli_bench_print_summary(const cli_benchmark *found, FILE *to);
void cli_bench_write_csv(const cli_benchmark *found, FILE *to);
void cli_bench_write_json(const cli_benchmark *found, FILE *to);
void cli_bench_draw_roofline(const cli_benchmark *found, FILE *to);

/* Reads what cli_bench_write_json wrote. */
dp_status cli_bench_read_json(const char *path, json_t **out, dp_error *err);

typedef struct {
    double earlier_ms;   /* NaN if there is nothing to compare with */
    const char *verdict; /* "slower", "faster", "new", or "" within the noise */
} cli_change;

/* Of the layer with this index or, for -1, of the whole run. */
cli_change cli_bench_change(const cli_benchmark *found, int index);

/* Names the conditions that were otherwise in the earlier benchmark, as in "model, threads". */
typedef struct {
    char text[128];
} cli_conditions;
cli_conditions cli_bench_other_conditions(const cli_benchmark *found);

/* The whole page of --report. The caller checks the stream. */
void cli_bench_page(const cli_benchmark *found, FILE *to);

#endif
