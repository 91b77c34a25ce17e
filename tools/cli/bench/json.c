/* A benchmark as JSON, and the comparison with an earlier one in that form. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/parsing.h"
#include "regress/text.h"
#include "tools/cli/bench/report.h"
#include "tools/cli/common/json_lines.h"

enum { VERSION = 1, MOST_MIB = 16, MOST_VALUES = 600000 };
static const char NOT_OURS[] = "not from `decapod bench --json`";

static dp_status read_json(const char *path, json_t **out, dp_error *err)
{
    char *text;
    size_t size;
    DP_TRY(dp_read_text(path, (dp_text_limits){MOST_MIB, INT_MAX}, &text, &size, err));
    dp_status status = dp_json_parse(text, size, MOST_VALUES, NOT_OURS, out, err);
    free(text);
    DP_TRY(status);
    int version;
    double ms;
    if (json_unpack(*out, "{s:i, s:F, s:[]}", "version", &version, "median_ms", &ms, "layers") != 0)
        return dp_fail(err, DP_BAD_FILE, "%s", NOT_OURS);
    if (version != VERSION)
        return dp_fail(err, DP_BAD_FILE, "it has version %d; this decapod reads version %d",
                       version, VERSION);
    return DP_OK;
}

dp_status cli_bench_read_json(const char *path, json_t **out, dp_error *err)
{
    dp_status status = read_json(path, out, err);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}

static json_t *conditions_json(const cli_benchmark *found)
{
    const dp_machine *machine = &found->machine;
    return json_pack("{s:s, s:s, s:b, s:s, s:s, s:o, s:o, s:s, s:i, s:s}", "model", found->model,
                     "input", found->input, "dense", found->dense, "decapod", DP_VERSION,
                     "compiler", machine->compiler, "cpu", cli_json_text(machine->cpu), "governor",
                     cli_json_text(machine->governor), "isa", dp_isa_name(found->timings.isa),
                     "threads", found->threads.count, "cores", found->threads.cores);
}

cli_conditions cli_bench_other_conditions(const cli_benchmark *found)
{
    cli_conditions others = {""};
    json_t *ours = found->earlier ? conditions_json(found) : NULL, *value;
    const char *name;
    json_object_foreach (ours, name, value)
        if (!json_equal(value, json_object_get(found->earlier, name)))
            dp_append(others.text, sizeof others.text, ", ", name);
    json_decref(ours);
    return others;
}

static cli_change compare(json_t *earlier, const char *key, double ms, double spread_ms)
{
    double old_ms, old_spread_ms;
    if (json_unpack(earlier, "{s:F, s:F}", key, &old_ms, "spread_ms", &old_spread_ms) != 0)
        return (cli_change){NAN, "new"};
    bool differs = dp_times_differ(ms, spread_ms, old_ms, old_spread_ms);
    return (cli_change){old_ms, !differs ? "" : ms > old_ms ? "slower" : "faster"};
}

/* A module may make several steps, which pair up in order. */
cli_change cli_bench_change(const cli_benchmark *found, int index)
{
    const dp_timings *timings = &found->timings;
    if (!found->earlier)
        return (cli_change){NAN, ""};
    if (index < 0)
        return compare(found->earlier, "median_ms", timings->median_ms, timings->spread_ms);
    const dp_layer_time *layer = &timings->layers[index];
    int namesakes = 0;
    for (int i = 0; i < index; i++)
        namesakes += strcmp(timings->layers[i].name, layer->name) == 0;
    size_t place;
    json_t *old;
    json_array_foreach (json_object_get(found->earlier, "layers"), place, old) {
        const char *name = json_string_value(json_object_get(old, "name"));
        if (name && strcmp(name, layer->name) == 0 && namesakes-- == 0)
            return compare(old, "ms", layer->ms, layer->spread_ms);
    }
    return (cli_change){NAN, "new"};
}

static json_t *with_change(json_t *object, const cli_benchmark *found, int index)
{
    cli_change change = cli_bench_change(found, index);
    if (found->earlier)
        json_object_update_new(object, json_pack("{s:o, s:o}", "earlier_ms",
                                                 cli_json_number(change.earlier_ms), "change",
                                                 cli_json_text(change.verdict)));
    return object;
}

static json_t *layer_json(const cli_benchmark *found, int index)
{
    const dp_layer_time *l = &found->timings.layers[index];
    dp_floor floor = dp_layer_floor(l, &found->limits);
    json_t *object = json_pack(
        "{s:s, s:s, s:s, s:[iii], s:f, s:f, s:f, s:f, s:f, s:f, s:o}", "name", l->name, "op", l->op,
        "kernel", l->kernel, "shape", l->height, l->width, l->channels, "ms", l->ms, "spread_ms",
        l->spread_ms, "computed", l->share, "flops", l->flops, "bytes", l->bytes, "floor_ms",
        floor.ms, "limit", cli_json_text(cli_limited_by(floor)));
    return with_change(object, found, index);
}

static json_t *totals_json(const cli_benchmark *found, dp_grouping by)
{
    json_t *totals = json_array();
    for (const dp_total *t = found->totals[by]; t < found->totals[by] + found->total_counts[by];
         t++)
        json_array_append_new(totals,
                              json_pack("{s:o, s:i, s:f, s:f, s:f}", "name", cli_json_text(t->name),
                                        "layers", t->layer_count, "ms", t->ms, "floor_ms",
                                        t->floor_ms, "flops", t->flops));
    return totals;
}

static json_t *limits_json(const dp_limits *limits)
{
    json_t *reading = json_array();
    for (int i = 0; i < DP_LIMIT_SIZES; i++)
        json_array_append_new(reading,
                              json_pack("{s:i, s:f}", "bytes", DP_LEAST_LIMIT_SIZE << 2 * i,
                                        "gb_per_s", limits->bytes[i] / 1e6));
    return json_pack("{s:f, s:f, s:o}", "gflop_per_s", limits->flops / 1e6, "int8_gop_per_s",
                     limits->int8_ops / 1e6, "reading", reading);
}

void cli_bench_write_json(const cli_benchmark *found, FILE *to)
{
    const dp_timings *t = &found->timings;
    json_t *layers = json_array();
    for (int i = 0; i < t->layer_count; i++)
        cli_json_append(&layers, layer_json(found, i));
    json_t *all = json_pack("{s:i}", "version", VERSION);
    cli_json_merge(&all, conditions_json(found));
    cli_json_merge(&all, json_pack("{s:i, s:f, s:f, s:f, s:f, s:f}", "runs", t->runs, "median_ms",
                                   t->median_ms, "spread_ms", t->spread_ms, "min_ms", t->min_ms,
                                   "p95_ms", t->p95_ms, "max_ms", t->max_ms));
    cli_json_merge(&all, json_pack("{s:f, s:f, s:f, s:o, s:o, s:o, s:o, s:o}", "layers_ms",
                                   found->layers_ms, "load_ms", found->load_ms, "peak_rss_mb",
                                   found->peak_rss_mb, "objects",
                                   t->objects < 0 ? json_null() : json_integer(t->objects),
                                   "limits", limits_json(&found->limits), "layers", layers,
                                   "by_operator", totals_json(found, DP_BY_OPERATOR), "by_block",
                                   totals_json(found, DP_BY_BLOCK)));
    cli_json_line(with_change(all, found, -1), to);
}
