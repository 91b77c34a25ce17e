/* decapod run: a model's own results, for photos or raw tensors. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cli/batch/batch.h"
#include "tools/cli/common/camera.h"
#include "tools/cli/common/inputs.h"
#include "tools/cli/common/json_lines.h"
#include "tools/cli/common/running.h"
#include "tools/cli/run/objects.h"
#include "tools/cli/run/subject.h"

static const char HELP[] =
    "usage: decapod run MODEL PHOTO|FOLDER|-... [--score MIN] [-o FILE] [OPTION]...\n"
    "       decapod run MODEL PHOTO|INPUT.npy... --tensors OUT.safetensors [OPTION]...\n"
    "Writes a JSON line for each photo with its objects or likeliest classes, or else a\n"
    "model's raw outputs. `-` reads a camera's MJPEG or Y4M from standard input.\n\n"
    "  -o, --output FILE  default: standard output; a camera's lines are appended\n" BATCH_HELP
    "  --latest           drops the frames that arrive while another is examined\n"
    "  --tensors FILE     gets output0, output1, ... in PyTorch's shape and order\n"
    "  --dense            compute all of the network, not only what the objects need\n" SUBJECT_HELP
        RUNNING_HELP "\n  decapod run crayfish.safetensors tray.jpg --score 0.5\n"
    "  rpicam-vid -t 0 -n --codec mjpeg -o - | decapod run crayfish.safetensors - --latest\n";

typedef struct {
    const char *model_path;
    bool raw;
    dp_runner_options options;
    cli_batch batch;
    cli_subject subject;

    dp_model *model;
    dp_runner *runner;
    cli_arrays inputs, outputs;
    cli_output output;
    bool complete;
    int64_t seen, failed;
} request;

/* A file's frame has no number. */
static json_t *printed_line(const char *path, const dp_frame *frame, json_t *members)
{
    json_t *line = json_pack("{s:o}", "image", cli_json_text(path));
    if (frame->number) {
        char time[FRAME_TIME_SIZE];
        cli_frame_time(frame, time);
        cli_json_merge(&line,
                       json_pack("{s:I, s:s}", "frame", (json_int_t)frame->number, "time", time));
    }
    cli_json_merge(&line, members);
    return cli_json_printed(line);
}

static json_t *findings(const request *job, const char *path, const dp_frame *frame,
                        const dp_objects *objects)
{
    const dp_model_info *model = dp_model_describe(job->model);
    const dp_image *photo = &frame->photo;
    json_t *members = json_pack("{s:i, s:i, s:o}", "width", photo->width, "height", photo->height,
                                model->role == DP_CLASSIFIER ? "classes" : "objects",
                                cli_describe_objects(objects, model));
    return json_pack("{s:o, s:o}", "line", printed_line(path, frame, members), "labels",
                     cli_labels_of_objects(&job->batch.labels, photo, objects, model));
}

static json_t *failure(const char *path, const dp_frame *frame, dp_error cause)
{
    if (frame->number)
        dp_error_prefix(&cause, "frame %" PRId64, frame->number);
    else if (cli_is_pipe(path) || frame->photo.pixels) /* else the decoder has named the file */
        dp_error_prefix(&cause, "%s", cli_is_pipe(path) ? "standard input" : path);
    json_t *members = json_pack("{s:o}", "error", cli_json_text(cause.message));
    return json_pack("{s:o, s:o}", "line", printed_line(path, frame, members), "failure",
                     json_string_nocheck(cause.message));
}

/* Frees the frame's photo. `trouble` is NULL, or why there is none. */
static json_t *outcome_of(const request *job, dp_runner *runner, const char *path, dp_frame frame,
                          const dp_error *trouble)
{
    dp_objects objects = {0};
    dp_error cause;
    if (!trouble && cli_examine(runner, path, &frame.photo, &job->subject, &objects, &cause))
        trouble = &cause;
    json_t *outcome = cli_outcome_for(&frame.photo);
    cli_json_merge(&outcome, trouble ? failure(path, &frame, *trouble)
                                     : findings(job, path, &frame, &objects));
    dp_objects_free(&objects);
    dp_image_free(&frame.photo);
    return outcome;
}

static json_t *examine(void *verb, dp_worker worker, int index)
{
    const request *job = verb;
    const char *path = job->batch.photos.paths[index];
    dp_frame frame = {0};
    dp_error cause;
    bool failed = dp_image_load(path, &frame.photo, &cause) != DP_OK;
    return outcome_of(job, worker.runner, path, frame, failed ? &cause : NULL);
}

static dp_status write_line(void *verb, int index, json_t *outcome, dp_error *err)
{
    (void)index;
    request *job = verb;
    const char *cause = json_string_value(json_object_get(outcome, "failure"));
    const char *line = json_string_value(json_object_get(outcome, "line"));
    job->seen++;
    if (cause) {
        cli_batch_hush(&job->batch);
        cli_refuse("%s", cause);
        job->failed++;
    }
    return cli_output_put(&job->output, line ? line : "", err);
}

static dp_status take_frame(void *verb, int index, dp_frame frame, const dp_error *trouble,
                            dp_error *err)
{
    request *job = verb;
    json_t *outcome = outcome_of(job, job->runner, job->batch.photos.paths[index], frame, trouble);
    dp_status status = outcome ? write_line(job, index, outcome, err) : dp_out_of_memory(err);
    json_decref(outcome);
    return status;
}

static uint64_t key_of(const void *verb, int index, uint64_t key)
{
    const request *job = verb;
    const char *map = cli_depth_map_path(&job->subject.depth_maps, job->batch.photos.paths[index]);
    return cli_key_with_file(cli_key_with_file(key, map), job->subject.mask_path);
}

static const cli_batch_steps STEPS = {examine, write_line, key_of, .take_frame = take_frame};

static void summarise(const request *job)
{
    if (job->batch.photos.count == 1 && !job->batch.live)
        return;
    fprintf(stderr, "%" PRId64 " %s%s: %" PRId64 " failed", job->seen,
            job->batch.live ? "frame" : "photo", job->seen == 1 ? "" : "s", job->failed);
    if (job->batch.latest)
        fprintf(stderr, "; %" PRId64 " dropped", job->batch.dropped);
    cli_batch_end_summary(&job->batch);
}

static dp_status run_photos(request *job, char **paths, int count, dp_error *err)
{
    const dp_model_info *model = dp_model_describe(job->model);
    if (cli_has_extension(paths[0], ".npy") || !model->takes_photos)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "%s: to run it on raw tensors, give INPUT.npy and --tensors OUT.safetensors",
                       job->model_path);
    if (model->role == DP_PLAIN_TENSORS)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "%s: it has no objects or classes; give --tensors OUT.safetensors",
                       job->model_path);
    cli_batch *batch = &job->batch;
    DP_TRY(cli_prelabels_suit(&batch->labels, model, err));
    DP_TRY(cli_batch_list(batch, paths, count, err));
    DP_TRY(cli_subject_load(&job->subject, job->runner, &batch->photos, batch->output_path, err));
    DP_TRY(cli_batch_choose(batch, paths, count, err));
    json_t *settings = json_pack("{s:s}", "the model", model->hash);
    cli_json_merge(&settings, cli_subject_settings(&job->subject));
    DP_TRY(cli_batch_open_journal(batch, settings, err));
    cli_output *output = &job->output;
    DP_TRY(batch->live ? cli_output_append(batch->output_path, "", output, err)
                       : cli_output_open(batch->output_path, output, err));
    DP_TRY(cli_batch_run(batch, (dp_worker){.runner = job->runner}, output, err));
    if (cli_batch_keeps_earlier(output, job->seen, job->failed, "examined"))
        return DP_OK;
    DP_TRY(cli_prelabels_finish(&batch->labels, err));
    DP_TRY(cli_output_commit(output, err));
    job->complete = true;
    summarise(job);
    return DP_OK;
}

static dp_status load_inputs(request *job, char **paths, int count, dp_error *err)
{
    if (cli_has_extension(paths[0], ".npy") || !dp_model_describe(job->model)->takes_photos ||
        (count > 1 && !cli_is_photo(paths[0])))
        return cli_load_inputs(paths, count, job->runner, &job->inputs, err);
    if (count > 1)
        return dp_fail(err, DP_BAD_ARGUMENT, "--tensors takes one photo, not %d", count);
    dp_image photo;
    DP_TRY(cli_load_photo(paths[0], &photo, err));
    job->inputs.count = 1;
    dp_status status = dp_photo_to_tensor(job->runner, &photo, job->inputs.items, err);
    dp_image_free(&photo);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", paths[0]);
}

static dp_status run_tensors(request *job, char **paths, int count, dp_error *err)
{
    const cli_batch *batch = &job->batch;
    if (batch->labels.coco_path || batch->labels.labelme || batch->shard.count || batch->resume ||
        batch->latest)
        return dp_fail(
            err, DP_BAD_ARGUMENT,
            "--tensors does not go with --coco, --labelme, --shard, --resume or --latest");
    if (job->subject.parts)
        return dp_fail(err, DP_BAD_ARGUMENT, "--tensors does not go with --box, --depth or --mask");
    DP_TRY(cli_protect_all(paths, count, err));
    DP_TRY(cli_output_open(batch->output_path, &job->output, err));
    DP_TRY(load_inputs(job, paths, count, err));
    cli_arrays *outputs = &job->outputs;
    outputs->count = dp_model_describe(job->model)->output_count;
    DP_TRY(dp_blank_outputs(job->runner, outputs->items, err));
    DP_TRY(dp_run(job->runner, job->inputs.items, count, outputs->items, err));
    DP_TRY(dp_arrays_write(outputs->items, outputs->count, job->output.stream, err));
    return cli_output_commit(&job->output, err);
}

static dp_status run_all(request *job, char **paths, int count, dp_error *err)
{
    DP_TRY(cli_protect(job->model_path, err));
    DP_TRY(cli_open_runner(job->model_path, &job->options, &job->model, &job->runner, err));
    return job->raw ? run_tensors(job, paths, count, err) : run_photos(job, paths, count, err);
}

static bool take_option(int option, request *job)
{
    if (option == 'd')
        return job->options.dense = true;
    if (option == 'l')
        return job->batch.latest = true;
    if (option != 'o' && option != 't')
        return cli_subject_option(option, &job->subject) || cli_batch_option(option, &job->batch) ||
               cli_running_option(option, &job->options);
    if (job->batch.output_path)
        return !cli_refuse("give one of -o and --tensors, once");
    job->batch.output_path = optarg;
    job->raw = option == 't';
    if (cli_has_extension(optarg, ".csv") || cli_has_extension(optarg, ".npy") ||
        cli_has_extension(optarg, ".npz"))
        return !cli_refuse("%s: this output is %s; name it so", optarg,
                           job->raw ? "a .safetensors file" : "JSON Lines, a .jsonl file");
    return true;
}

static int run(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"output", required_argument, NULL, 'o'},
        {"tensors", required_argument, NULL, 't'},
        {"dense", no_argument, NULL, 'd'},
        {"latest", no_argument, NULL, 'l'},
        BATCH_OPTIONS,
        SUBJECT_OPTIONS,
        RUNNING_OPTIONS,
        {0},
    };
    request job = {.batch = {&STEPS, .verb = &job}, .subject.min_score = DP_MODELS_OWN_SCORE};
    for (int option; (option = cli_next_option(argc, argv, OPTIONS)) != -1;)
        if (!take_option(option, &job))
            return EXIT_UNUSABLE;
    if (argc - optind < 2)
        return cli_refuse("name a model and its input; see `decapod run --help`");
    job.model_path = argv[optind];

    dp_error err;
    dp_status status = run_all(&job, argv + optind + 1, argc - optind - 1, &err);
    cli_output_discard(&job.output);
    cli_arrays_free(&job.inputs);
    cli_arrays_free(&job.outputs);
    cli_subject_free(&job.subject);
    cli_batch_close(&job.batch, job.complete);
    dp_runner_free(job.runner);
    dp_model_free(job.model);
    if (status != DP_OK)
        return cli_refuse("%s", err.message);
    return job.failed ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}

const cli_verb cli_run = {"run", "run a model on photos or raw tensors", HELP, run};
