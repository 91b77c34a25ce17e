/* The report of `bench`: the time of a run, where it goes, and how near the CPU's limits. */
#include <math.h>
#include <string.h>

#include "engine/base/numbers.h"
#include "tools/cli/bench/report.h"
#include "tools/cli/common/output.h"
#include "tools/cli/report/grid.h"

/* NaN, for an empty cell, where a part of the run has no such figure. */
static double known(double value)
{
    return isfinite(value) && value > 0 ? value : NAN;
}

/* The cells that a layer and a total have in common. */
#define TIME_HEADINGS "Time:ms|Share:% of the run|Speed:GFLOP/s|Of limit:%|To gain:ms"
static void write_times(const cli_benchmark *found, const char *op, const dp_total *part, FILE *to)
{
    cli_number_cell(to, part->ms, 3);
    cli_share_cell(to, cli_is_in_run(op) ? part->ms / found->layers_ms : NAN);
    cli_number_cell(to, known(part->flops / part->ms / 1e6), 1);
    cli_number_cell(to, known(100 * part->floor_ms / part->ms), 0);
    cli_number_cell(to, part->ms - known(part->floor_ms), 3);
}

static void write_tiles(const cli_benchmark *found, FILE *to)
{
    const dp_timings *t = &found->timings;
    char runs[96], slowest[96];
    snprintf(slowest, sizeof slowest, "the slowest took %.3f", t->max_ms);
    snprintf(runs, sizeof runs, "of %d run%s; spread %.3f", t->runs, cli_plural(t->runs),
             t->spread_ms);
    cli_change change = cli_bench_change(found, -1);
    cli_tile tiles[] = {
        {"Median", t->median_ms, 3, "ms", runs},
        {"Fastest", t->min_ms, 3, "ms", "from input tensor to results"},
        {"95% within", t->p95_ms, 3, "ms", slowest},
        {"Earlier", change.earlier_ms, 3, "ms",
         !*change.verdict                   ? "within the noise"
         : t->median_ms > change.earlier_ms ? "this run is slower"
                                            : "this run is faster"},
        {"Load", found->load_ms, 1, "ms", "to open the model and plan"},
        {"Memory", found->peak_rss_mb, 1, "MB", "resident, at its peak"},
    };
    cli_tiles(to, tiles, DP_COUNT(tiles));
}

static void write_conditions(const cli_benchmark *found, FILE *to)
{
    char text[1024] = "";
    FILE *lines = fmemopen(text, sizeof text - 1, "w");
    if (!lines)
        return;
    cli_bench_print_conditions(found, lines);
    fclose(lines);
    cli_lines(to, text);
}

static void write_totals(const cli_benchmark *found, dp_grouping by, FILE *to)
{
    cli_grid grid = cli_grid_begin(to, by == DP_BY_BLOCK ? "By block" : "By operator", NULL);
    cli_headings(to, "Name|Layers:|" TIME_HEADINGS);
    for (int i = 0; i < found->total_counts[by]; i++) {
        const dp_total *total = &found->totals[by][i];
        cli_grid_row(&grid, CLI_PLAIN);
        cli_text_cell(to, total->name);
        cli_number_cell(to, total->layer_count, 0);
        write_times(found, total->name, total, to);
    }
    cli_grid_end(&grid);
}

static void write_layer(const cli_benchmark *found, int index, cli_grid *grid)
{
    const dp_layer_time *layer = &found->timings.layers[index];
    dp_floor floor = dp_layer_floor(layer, &found->limits);
    cli_change change = cli_bench_change(found, index);
    char shape[48] = "";
    if (layer->channels)
        snprintf(shape, sizeof shape, "%dx%dx%d", layer->height, layer->width, layer->channels);
    FILE *to = grid->to;
    cli_grid_row(grid, strcmp(change.verdict, "slower") == 0   ? CLI_DOUBTFUL
                       : strcmp(change.verdict, "faster") == 0 ? CLI_GOOD
                                                               : CLI_PLAIN);
    cli_text_cell(to, layer->name);
    cli_text_cell(to, layer->channels ? layer->kernel : layer->op);
    cli_text_cell(to, shape);
    cli_number_cell(to, layer->channels ? 100 * layer->share : NAN, 1);
    write_times(found, layer->op,
                &(dp_total){.ms = layer->ms, .floor_ms = floor.ms, .flops = layer->flops}, to);
    cli_text_cell(to, cli_limited_by(floor));
    if (found->earlier) {
        cli_number_cell(to, change.earlier_ms, 3);
        cli_badge_cell(to, change.verdict, "");
    }
}

void cli_bench_page(const cli_benchmark *found, FILE *to)
{
    const dp_timings *t = &found->timings;
    char subject[512];
    snprintf(subject, sizeof subject, "%s, %s, %d thread%s%s", cli_file_name(found->subject),
             dp_isa_name(t->isa), t->threads, cli_plural(t->threads),
             found->dense ? ", with all of the network computed" : "");
    cli_page_begin(to, "Benchmark", subject);
    write_tiles(found, to);
    write_conditions(found, to);
    write_totals(found, DP_BY_OPERATOR, to);
    fputs("<figure class='card drawing'><h3>Roofline</h3><p class=aside>Each disc is a step, as "
          "large as its share of the time. This CPU cannot pass the lines.</p><div class=scroller>",
          to);
    cli_bench_draw_roofline(found, to);
    fputs("</div></figure>\n", to);
    write_totals(found, DP_BY_BLOCK, to);
    cli_grid grid = cli_grid_begin(to, "Each layer", "In the order that they ran.");
    cli_headings(to, "Layer|Kernel|Output|Computed:%|" TIME_HEADINGS "|Limited by");
    cli_headings(to, found->earlier ? "Earlier:ms|Change" : "");
    for (int i = 0; i < t->layer_count; i++)
        if (!dp_layer_is_view(&t->layers[i]))
            write_layer(found, i, &grid);
    cli_grid_end(&grid);
    cli_page_end(to);
}
