/* Timing whole runs, and runs under the stopwatch. */
#include <stdlib.h>

#include "engine/base/hash.h"
#include "nets/bench/stopwatch.h"
#include "nets/detect.h"
#include "nets/tensors.h"

enum { BUDGET_MS = 1000, MIN_RUNS = 5, MAX_RUNS = 10000, MAX_TRACED_RUNS = 25 };

/* One run's arrays. It owns the outputs and those inputs that it made. */
typedef struct {
    dp_runner *runner;
    const dp_array *inputs;
    dp_array made[DP_MAX_PORTS], outputs[DP_MAX_PORTS];
    int photo_width, photo_height, objects;
} workload;

static dp_status prepare(workload *work, const dp_bench_options *options, dp_error *err)
{
    const dp_model_info *model = &work->runner->model->info;
    const dp_image *photo = options->photo;
    work->inputs = photo || !options->inputs ? work->made : options->inputs;
    if (photo)
        DP_TRY(dp_photo_to_tensor(work->runner, photo, work->made, err));
    else if (!options->inputs)
        DP_TRY(dp_noise_inputs(work->runner, work->made, err));
    DP_TRY(dp_runner_accept(work->runner, work->inputs, model->input_count, err));
    const dp_context_options *size = dp_context_settings(work->runner->context);
    work->photo_width = photo ? photo->width : size->width;
    work->photo_height = photo ? photo->height : size->height;
    return work->runner->head ? DP_OK : dp_blank_outputs(work->runner, work->outputs, err);
}

static dp_status run_once(workload *work, double *ms, dp_error *err)
{
    const dp_model_info *model = &work->runner->model->info;
    double start = dp_now_ms();
    if (work->runner->head) {
        dp_objects objects;
        DP_TRY(dp_detect_in_tensor(work->runner, work->inputs, work->photo_width,
                                   work->photo_height, DP_MODELS_OWN_SCORE, &objects, err));
        work->objects = model->role == DP_CLASSIFIER ? -1 : objects.count;
        dp_objects_free(&objects);
    } else {
        DP_TRY(dp_run(work->runner, work->inputs, model->input_count, work->outputs, err));
    }
    *ms = dp_now_ms() - start;
    return DP_OK;
}

/* Gives the photo's stages their rows. */
static dp_status take_photo(dp_runner *runner, const dp_bench_options *options, dp_error *err)
{
    if (options->photo_path) {
        dp_image decoded;
        dp_stage_begin(&runner->trace, "decode");
        DP_TRY(dp_image_load(options->photo_path, &decoded, err));
        dp_stage_end(&runner->trace, "decode", NULL, 0);
        dp_image_free(&decoded);
    }
    dp_array tensor;
    DP_TRY(dp_photo_to_tensor(runner, options->photo, &tensor, err));
    free(tensor.values);
    return DP_OK;
}

/* Traced and untraced runs take turns, so that a machine whose speed drifts treats them alike. */
static dp_status take_turns(workload *work, const dp_bench_options *options, dp_stopwatch *watch,
                            double *ms, int runs, dp_error *err)
{
    dp_runner *runner = work->runner;
    const dp_trace watched = {dp_stopwatch_observe, watch};
    runner->trace = watched;
    watch->stage_op = "photo";
    for (watch->run = 0; options->photo && watch->run < watch->runs; watch->run++)
        DP_TRY(take_photo(runner, options, err));

    watch->stage_op = "stage";
    int done = 0;
    for (watch->run = 0; watch->run < watch->runs; watch->run++) {
        runner->trace = (dp_trace){0};
        while (done < (int64_t)runs * (watch->run + 1) / watch->runs)
            DP_TRY(run_once(work, &ms[done++], err));
        runner->trace = watched;
        if (options->chrome_trace && watch->run == watch->runs - 1 &&
            !(watch->events = json_array()))
            return dp_out_of_memory(err);
        watch->started = dp_now_ms();
        DP_TRY(run_once(work, &(double){0}, err));
    }
    return DP_OK;
}

static dp_status time_runs(workload *work, const dp_bench_options *options, dp_timings *out,
                           dp_error *err)
{
    for (int i = 0; i < work->runner->model->info.input_count; i++)
        out->input_hash =
            dp_hash(work->inputs[i].values, dp_array_count(&work->inputs[i]) * sizeof(float),
                    out->input_hash);
    double warm;
    DP_TRY(run_once(work, &warm, err)); /* the first run also pays for its pages */
    DP_TRY(run_once(work, &warm, err));
    out->runs = options->runs > 0 ? options->runs
                                  : dp_clamp((int)(BUDGET_MS / (warm + 1e-3)), MIN_RUNS, MAX_RUNS);
    double *ms = malloc((size_t)out->runs * sizeof *ms);
    dp_stopwatch watch;
    dp_status status = dp_stopwatch_create(work->runner->model->info.node_count,
                                           dp_min(out->runs, MAX_TRACED_RUNS), &watch, err);
    if (status == DP_OK)
        status = ms ? take_turns(work, options, &watch, ms, out->runs, err) : dp_out_of_memory(err);
    if (status == DP_OK) {
        out->median_ms = dp_median_and_spread(ms, out->runs, &out->spread_ms);
        out->min_ms = ms[0];
        out->p95_ms = ms[out->runs - 1 - out->runs / 20];
        out->max_ms = ms[out->runs - 1];
        out->objects = work->objects;
        dp_stopwatch_finish(&watch, out);
        if (options->chrome_trace)
            json_dumpf(watch.events, options->chrome_trace, JSON_COMPACT | JSON_REAL_PRECISION(9));
    }
    dp_stopwatch_release(&watch);
    free(ms);
    return status;
}

dp_status dp_bench(dp_runner *runner, const dp_bench_options *options, dp_timings *out,
                   dp_error *err)
{
    const dp_context_options *settings = dp_context_settings(runner->context);
    *out = (dp_timings){.threads = settings->threads, .isa = settings->isa};
    workload work = {runner, .objects = -1};
    dp_trace callers = runner->trace;
    runner->trace = (dp_trace){0};
    dp_status status = prepare(&work, options, err);
    if (status == DP_OK)
        status = time_runs(&work, options, out, err);
    runner->trace = callers;
    dp_tensors_free(work.made);
    dp_tensors_free(work.outputs);
    return status;
}
