/* A benchmark as tables: to read, and as CSV. */
#include <math.h>
#include <string.h>

#include "engine/base/numbers.h"
#include "regress/csv_write.h"
#include "tools/cli/bench/report.h"

/* Leaves the column blank for what does not apply. */
static void print_cell(FILE *to, double value, int width, int decimals, const char *unit)
{
    if (isfinite(value) && value > 0)
        fprintf(to, " %*.*f%s", width - (int)strlen(unit), decimals, value, unit);
    else
        fprintf(to, " %*s", width, "");
}

static void print_change(FILE *to, cli_change change, double ms)
{
    if (isfinite(change.earlier_ms))
        fprintf(to, " %+6.0f%%", 100 * (ms / change.earlier_ms - 1));
    if (*change.verdict)
        fprintf(to, " %s", change.verdict);
}

static void print_layer(const cli_benchmark *found, int index, int width, FILE *to)
{
    const dp_layer_time *layer = &found->timings.layers[index];
    dp_floor floor = dp_layer_floor(layer, &found->limits);
    char kernel[48], shape[40] = "";
    snprintf(kernel, sizeof kernel, "%s%s%s", layer->channels ? layer->kernel : layer->op,
             layer->channels ? "/" : "", layer->channels ? dp_isa_name(found->timings.isa) : "");
    if (layer->channels)
        snprintf(shape, sizeof shape, "%dx%dx%d", layer->height, layer->width, layer->channels);
    fprintf(to, "%-*s  %-21s %13s", width, layer->name, kernel, shape);
    print_cell(to, layer->channels ? 100 * layer->share : 0, 8, 1, "%");
    fprintf(to, " %8.3f %7.3f", layer->ms, layer->spread_ms);
    print_cell(to, cli_is_in_run(layer->op) ? 100 * layer->ms / found->layers_ms : 0, 6, 1, "%");
    print_cell(to, layer->flops / layer->ms / 1e6, 8, 1, "");
    print_cell(to, layer->bytes / layer->ms / 1e6, 6, 1, "");
    print_cell(to, 100 * floor.ms / layer->ms, 5, 0, "%");
    fprintf(to, " %-7s", cli_limited_by(floor));
    print_cell(to, floor.ms ? layer->ms - floor.ms : 0, 7, 3, "");
    print_change(to, cli_bench_change(found, index), layer->ms);
    fputc('\n', to);
}

static void print_totals(const cli_benchmark *found, dp_grouping by, int width, FILE *to)
{
    fprintf(to, "%-*s  %6s %9s %6s %8s %8s %8s\n", width, by == DP_BY_BLOCK ? "block" : "operator",
            "layers", "ms", "share", "GFLOP/s", "of limit", "to gain");
    for (const dp_total *t = found->totals[by]; t < found->totals[by] + found->total_counts[by];
         t++) {
        fprintf(to, "%-*s  %6d %9.3f", width, t->name, t->layer_count, t->ms);
        print_cell(to, cli_is_in_run(t->name) ? 100 * t->ms / found->layers_ms : 0, 6, 1, "%");
        print_cell(to, t->flops / t->ms / 1e6, 8, 1, "");
        print_cell(to, 100 * t->floor_ms / t->ms, 8, 0, "%");
        print_cell(to, t->floor_ms ? t->ms - t->floor_ms : 0, 8, 3, "");
        fputc('\n', to);
    }
    fputc('\n', to);
}

void cli_bench_print_layers(const cli_benchmark *found, FILE *to)
{
    const dp_timings *timings = &found->timings;
    const dp_limits *limits = &found->limits;
    int width = 16;
    for (int i = 0; i < timings->layer_count; i++)
        if (!dp_layer_is_view(&timings->layers[i]))
            width = dp_max(width, (int)strlen(timings->layers[i].name));
    fprintf(to, "%-*s  %-21s %13s %8s %8s %7s %6s %8s %6s %-13s %7s%s\n", width, "layer", "kernel",
            "output", "computed", "ms", "spread", "share", "GFLOP/s", "GB/s", "  of limit",
            "to gain", found->earlier ? "  change" : "");
    for (int i = 0; i < timings->layer_count; i++)
        if (!dp_layer_is_view(&timings->layers[i]))
            print_layer(found, i, width, to);
    fputc('\n', to);
    print_totals(found, DP_BY_OPERATOR, width, to);
    print_totals(found, DP_BY_BLOCK, width, to);
    fprintf(
        to,
        "limits here: %.0f GFLOP/s, %.0f GOP/s in int8, %.0f GB/s from cache, %.0f from memory\n",
        limits->flops / 1e6, limits->int8_ops / 1e6, limits->bytes[0] / 1e6,
        limits->bytes[DP_LIMIT_SIZES - 1] / 1e6);
    fprintf(to, "the run's layers add up to %.3f ms, %.1f%% of its time without the stopwatch\n",
            found->layers_ms, 100 * found->layers_ms / timings->median_ms);
}

void cli_bench_print_conditions(const cli_benchmark *found, FILE *to)
{
    const dp_timings *t = &found->timings;
    const dp_machine *machine = &found->machine;
    fprintf(to, "model %s, input %s, decapod %s by %s\n", found->model, found->input, DP_VERSION,
            machine->compiler);
    fprintf(to, "%s%s%s, %s, %d thread%s on cores %s\n", machine->cpu,
            *machine->governor ? ", governor " : "", machine->governor, dp_isa_name(t->isa),
            t->threads, t->threads == 1 ? "" : "s", found->threads.cores);
    cli_conditions others = cli_bench_other_conditions(found);
    if (*others.text)
        fprintf(to, "not the same as in the earlier run: %s\n", others.text);
}

void cli_bench_print_summary(const cli_benchmark *found, FILE *to)
{
    const dp_timings *t = &found->timings;
    cli_bench_print_conditions(found, to);
    fprintf(
        to,
        "median %.3f ms, spread %.3f; fastest %.3f, 95%% within %.3f, slowest %.3f of %d run%s\n",
        t->median_ms, t->spread_ms, t->min_ms, t->p95_ms, t->max_ms, t->runs,
        t->runs == 1 ? "" : "s");
    cli_change change = cli_bench_change(found, -1);
    if (isfinite(change.earlier_ms))
        fprintf(to, "earlier %.3f ms; now %+.1f%%, %s\n", change.earlier_ms,
                100 * (t->median_ms / change.earlier_ms - 1),
                *change.verdict ? change.verdict : "within the noise");
    if (t->objects >= 0)
        fprintf(to, "objects found: %d%s\n", t->objects,
                found->dense ? ", with all of the network computed" : "");
    fprintf(to, "load %.1f ms, peak resident memory %.1f MB\n", found->load_ms, found->peak_rss_mb);
}

void cli_bench_write_csv(const cli_benchmark *found, FILE *to)
{
    fputs("layer,op,kernel,isa,height,width,channels,computed,flops,bytes,ms,spread_ms,share,"
          "gflop_per_s,gb_per_s,floor_ms,earlier_ms,limit,change\n",
          to);
    for (int i = 0; i < found->timings.layer_count; i++) {
        const dp_layer_time *l = &found->timings.layers[i];
        if (dp_layer_is_view(l))
            continue;
        dp_floor floor = dp_layer_floor(l, &found->limits);
        cli_change change = cli_bench_change(found, i);
        double step = l->channels ? 1 : NAN,
               share = cli_is_in_run(l->op) ? l->ms / found->layers_ms : NAN;
        double numbers[] = {step * l->height,
                            step * l->width,
                            step * l->channels,
                            step * l->share,
                            step * l->flops,
                            step * l->bytes,
                            l->ms,
                            l->spread_ms,
                            share,
                            step * l->flops / l->ms / 1e6,
                            step * l->bytes / l->ms / 1e6,
                            step * floor.ms,
                            change.earlier_ms};
        dp_csv_write_text(to, l->name);
        fprintf(to, ",%s,%s,%s,", l->op, l->channels ? l->kernel : "",
                l->channels ? dp_isa_name(found->timings.isa) : "");
        for (int k = 0; k < DP_COUNT(numbers); k++) {
            dp_csv_write_number(to, numbers[k]);
            fputc(',', to);
        }
        fprintf(to, "%s,%s\n", cli_limited_by(floor), change.verdict);
    }
}
