/* decapod bench: how long a model takes, and where the time goes. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cli/bench/report.h"
#include "tools/cli/common/output.h"
#include "tools/cli/common/photos.h"
#include "tools/cli/common/running.h"
#include "tools/cli/report/option.h"

static const char HELP[] =
    "usage: decapod bench MODEL [PHOTO | INPUT.npy...] [OPTION]...\n"
    "       decapod bench --layer KIND,HxWxC[,SETTING=N]... [OPTION]...\n"
    "Times runs from input tensor to results. A detector's time depends on what it finds, so give\n"
    "it a photo; the default input is noise.\n\n"
    "  --layers           a line for each step, against this CPU's limits; totals\n"
    "  --layer TEXT       one layer with no model file: conv (out, kernel, stride, dilation,\n"
    "                     groups), depthwise (kernel, stride, dilation), attention (heads),\n"
    "                     window-attention (heads, window, shift), ca, cbam, carafe, aspp (out)\n"
    "  --dense            compute all of the network, not only what the objects need\n"
    "  --runs N           default: as many as fit in a second\n"
    "  --json, --csv      all of it as one JSON object, or the layers as CSV\n"
    "  --against FILE     marks what has changed since an earlier --json\n"
    "  --trace FILE.json  one run as a Chrome trace, for Perfetto\n"
    "  --roofline FILE    the layers as an SVG picture\n" REPORT_HELP RUNNING_HELP "\n"
    "  decapod bench crayfish.safetensors tray.jpg --layers --threads 1\n"
    "  decapod bench --layer conv,80x80x64,out=128,kernel=3,stride=2\n";

typedef struct {
    const char *trace_path, *roofline_path, *report_path, *earlier_path, *layer;
    bool layers, csv, json;
    dp_runner_options running;
    dp_bench_options options;

    dp_model *model;
    dp_runner *runner;
    dp_image photo;
    cli_arrays inputs;
    cli_output trace, roofline, report;
    cli_benchmark found;
} trial;

static dp_status open_output(const trial *job, const char *path, char **inputs, int count,
                             cli_output *out, dp_error *err)
{
    if (path && cli_is_pipe(path))
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "--trace and --roofline take a file; the times have standard output");
    for (int i = 0; i < count; i++)
        DP_TRY(cli_output_spare(path, inputs[i], err));
    DP_TRY(cli_output_spare(path, job->earlier_path, err));
    return path ? cli_output_open(path, out, err) : DP_OK;
}

static dp_status load_inputs(trial *job, char **paths, int count, dp_error *err)
{
    if (cli_has_extension(paths[0], ".npy")) {
        job->options.inputs = job->inputs.items;
        return cli_load_inputs(paths, count, job->runner, &job->inputs, err);
    }
    if (count > 1)
        return dp_fail(err, DP_BAD_ARGUMENT, "bench takes one photo");
    job->options.photo = &job->photo;
    job->options.photo_path = cli_is_pipe(paths[0]) ? NULL : paths[0];
    return cli_load_photo(paths[0], &job->photo, err);
}

/* After the memory has been read, as measuring the limits takes some. */
static dp_status analyse(cli_benchmark *found, dp_error *err)
{
    const dp_timings *timings = &found->timings;
    DP_TRY(dp_limits_measure(timings->threads, timings->isa, &found->limits, err));
    for (dp_grouping by = DP_BY_OPERATOR; by <= DP_BY_BLOCK; by++) {
        if (!(found->totals[by] = calloc((size_t)timings->layer_count + 1, sizeof(dp_total))))
            return dp_out_of_memory(err);
        found->total_counts[by] = dp_layer_totals(timings, &found->limits, by, found->totals[by]);
    }
    for (int i = 0; i < timings->layer_count; i++)
        found->layers_ms += cli_is_in_run(timings->layers[i].op) ? timings->layers[i].ms : 0;
    return DP_OK;
}

static void note_conditions(trial *job)
{
    cli_benchmark *found = &job->found;
    found->model = job->layer ? job->layer : dp_model_describe(job->model)->hash;
    snprintf(found->input, sizeof found->input, "%016" PRIx64, found->timings.input_hash);
    found->threads = dp_threads_for(found->timings.threads);
    found->machine = dp_machine_describe("", (int)strtol(found->threads.cores, NULL, 10));
}

static dp_status time_model(trial *job, char **paths, int count, dp_error *err)
{
    cli_benchmark *found = &job->found;
    double start = dp_now_ms();
    found->subject = job->layer ? job->layer : paths[0];
    DP_TRY((job->layer ? dp_model_of_layer : dp_model_open)(found->subject, &job->model, err));
    if (dp_runner_create(job->model, &job->running, &job->runner, err) != DP_OK)
        return dp_fail_in(err, DP_BAD_DATA, "%s", found->subject);
    found->load_ms = dp_now_ms() - start;
    if (count > 1)
        DP_TRY(load_inputs(job, paths + 1, count - 1, err));
    job->options.chrome_trace = job->trace.stream;
    if (dp_bench(job->runner, &job->options, &found->timings, err) != DP_OK)
        return dp_fail_in(err, DP_BAD_DATA, "%s", found->subject);
    found->peak_rss_mb = dp_peak_resident_mb();
    note_conditions(job);
    bool drawn = job->roofline_path || job->report_path;
    return job->layers || job->csv || job->json || drawn ? analyse(found, err) : DP_OK;
}

static dp_status run_trial(trial *job, char **paths, int count, dp_error *err)
{
    DP_TRY(open_output(job, job->trace_path, paths, count, &job->trace, err));
    DP_TRY(open_output(job, job->roofline_path, paths, count, &job->roofline, err));
    DP_TRY(open_output(job, job->report_path, paths, count, &job->report, err));
    if (job->earlier_path)
        DP_TRY(cli_bench_read_json(job->earlier_path, &job->found.earlier, err));
    DP_TRY(time_model(job, paths, count, err));
    if (job->trace_path)
        DP_TRY(cli_output_commit(&job->trace, err));
    if (job->roofline_path) {
        cli_bench_draw_roofline(&job->found, job->roofline.stream);
        DP_TRY(cli_output_commit(&job->roofline, err));
    }
    if (job->report_path) {
        cli_bench_page(&job->found, job->report.stream);
        DP_TRY(cli_output_commit(&job->report, err));
    }
    if (job->layers && !job->json && !job->csv)
        cli_bench_print_layers(&job->found, stdout);
    (job->json  ? cli_bench_write_json
     : job->csv ? cli_bench_write_csv
                : cli_bench_print_summary)(&job->found, stdout);
    return DP_OK;
}

static bool take_option(int option, trial *job)
{
    switch (option) {
    case 'l':
        return job->layers = true;
    case 'd':
        return job->found.dense = job->running.dense = true;
    case 'j':
        return job->json = true;
    case 'c':
        return job->csv = true;
    case 'r':
        return cli_integer(1, 1000000, &job->options.runs);
    case 'L':
        job->layer = optarg;
        return job->layers = true;
    case 'a':
        job->earlier_path = optarg;
        return job->layers = true;
    case 't':
    case 'p':
        *(option == 't' ? &job->trace_path : &job->roofline_path) = optarg;
        return true;
    case OPTION_REPORT:
        return cli_report_path(&job->report_path);
    default:
        return cli_running_option(option, &job->running);
    }
}

static void release(trial *job)
{
    free(job->found.timings.layers);
    free(job->found.totals[DP_BY_OPERATOR]);
    free(job->found.totals[DP_BY_BLOCK]);
    json_decref(job->found.earlier);
    cli_output_discard(&job->trace);
    cli_output_discard(&job->roofline);
    cli_output_discard(&job->report);
    cli_arrays_free(&job->inputs);
    dp_image_free(&job->photo);
    dp_runner_free(job->runner);
    dp_model_free(job->model);
}

static int run(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"layers", no_argument, NULL, 'l'},
        {"layer", required_argument, NULL, 'L'},
        {"dense", no_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        {"csv", no_argument, NULL, 'c'},
        {"runs", required_argument, NULL, 'r'},
        {"against", required_argument, NULL, 'a'},
        {"trace", required_argument, NULL, 't'},
        {"roofline", required_argument, NULL, 'p'},
        REPORT_OPTION,
        RUNNING_OPTIONS,
        {0},
    };
    trial job = {0};
    for (int option; (option = cli_next_option(argc, argv, OPTIONS)) != -1;)
        if (!take_option(option, &job))
            return EXIT_UNUSABLE;
    if ((optind == argc) != (job.layer != NULL))
        return cli_refuse("name either a model or a --layer; see `decapod bench --help`");
    if (job.json && job.csv)
        return cli_refuse("give either --json or --csv");

    dp_error err;
    dp_status status = run_trial(&job, argv + optind, argc - optind, &err);
    release(&job);
    return status == DP_OK ? EXIT_SUCCESS : cli_refuse("%s", err.message);
}

const cli_verb cli_bench = {"bench", "time a model, as a whole and layer by layer", HELP, run};
