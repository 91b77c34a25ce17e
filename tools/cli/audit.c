/* decapod audit: checks, records and compares each step of a run. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/numbers.h"
#include "tools/cli/audit/auditing.h"
#include "tools/cli/common/photos.h"
#include "tools/cli/common/running.h"
#include "tools/cli/report/option.h"
#include "tools/cli/run/subject.h"

static const char HELP[] =
    "usage: decapod audit MODEL PHOTO|INPUT.npy... [OPTION]...\n"
    "       decapod audit MODEL --against PYTORCH_RECORD [OPTION]...\n"
    "       decapod audit measure SPECIES PHOTO|FOLDER... [OPTION]...\n"
    "       decapod audit watch lobster FOLDER... --model MODEL... [--gap MINUTES] [OPTION]...\n"
    "Recomputes each step of a network in fp64 and holds it to a bound, or records a run, or\n"
    "compares it with a record. `audit measure` takes the options of `decapod measure` too, and\n"
    "prints the chain of numbers behind each animal. Exit 1 names the first step at fault.\n\n"
    "  --record FILE      writes the hashes of the model, the input, each step and each stage\n"
    "  --tensors          with --record: each step's output too, as safetensors\n"
    "  --against FILE     names the first step or stage that differs from a record's\n"
    "  --check            recomputes in fp64 even with --record or --against\n"
    "  --steps            for `measure` and `watch`: a row for each step of each network\n"
    "  --explain STEP:INDEX\n"
    "                     lists every operation behind that element; RUN.STEP:INDEX in a later "
    "run\n"
    "  --dense            compute all of the network, not only what the objects need\n" REPORT_HELP
        SUBJECT_HELP RUNNING_HELP "\n"
    "  decapod audit crayfish.safetensors tray.jpg --record laptop.record --tensors\n"
    "  decapod audit crayfish.safetensors tray.jpg --against laptop.record\n"
    "  decapod audit crayfish.safetensors tray.jpg --explain 12:3456\n"
    "  decapod audit measure crayfish tray.jpg --model m.safetensors --scale 0.25 --fit "
    "weight.json\n";

typedef struct {
    const char *model_path;
    dp_runner_options options;
    cli_auditing auditing;
    cli_subject subject;

    dp_model *model;
    dp_runner *runner;
    cli_arrays inputs;
    dp_image photo;
    bool failed;
} request;

/* A run that fails is what an audit is for, so it is reported and the audit goes on. */
static void note_failure(request *job, dp_status status, const char *path, const dp_error *cause)
{
    if (status != DP_OK)
        job->failed = cli_auditing_trouble(&job->auditing, path, cause->message);
}

static void run_tensors(request *job, const dp_array *inputs, int count, const char *path)
{
    dp_error cause;
    note_failure(job, dp_audit_tensors(job->auditing.audit, job->runner, inputs, count, &cause),
                 path, &cause);
}

static dp_status run_photo(request *job, char *path, dp_error *err)
{
    DP_TRY(cli_subject_load(&job->subject, job->runner, &(cli_photos){&path, 1, 1},
                            job->auditing.record_path, err));
    DP_TRY(cli_load_photo(path, &job->photo, err));
    cli_auditing_photo(&job->auditing, path, 0, &job->photo);
    if (dp_model_describe(job->model)->role == DP_PLAIN_TENSORS) {
        job->inputs.count = 1;
        DP_TRY(dp_photo_to_tensor(job->runner, &job->photo, job->inputs.items, err));
        run_tensors(job, job->inputs.items, 1, path);
        return DP_OK;
    }
    dp_objects objects = {0};
    dp_status status = cli_examine(job->runner, path, &job->photo, &job->subject, &objects, err);
    dp_objects_free(&objects);
    if (status != DP_BAD_DATA)
        return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
    note_failure(job, status, path, err);
    return DP_OK;
}

static dp_status run_recorded_inputs(request *job, dp_error *err)
{
    const char *path = job->auditing.against_path;
    dp_array inputs[DP_COUNT(job->inputs.items)];
    int count = 0;
    while (count < DP_COUNT(inputs) &&
           dp_record_input(job->auditing.recorded, count, &inputs[count]))
        count++;
    if (!count)
        return dp_fail(err, DP_BAD_ARGUMENT, "%s holds no input, so name one after the model",
                       path);
    if (dp_runner_accept(job->runner, inputs, count, err) != DP_OK)
        return dp_fail_in(err, DP_BAD_DATA, "%s: it is of another graph", path);
    dp_audit_photo(job->auditing.audit, path);
    run_tensors(job, inputs, count, path);
    return DP_OK;
}

static bool is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static dp_status run_all(request *job, char **paths, int count, bool *found, dp_error *err)
{
    cli_auditing *auditing = &job->auditing;
    for (int i = -1; i < count; i++)
        DP_TRY(cli_output_spare(auditing->record_path, i < 0 ? job->model_path : paths[i], err));
    DP_TRY(cli_auditing_open(auditing, err));
    job->options.trace = auditing->trace;
    job->options.dense |= auditing->dense;
    DP_TRY(cli_open_runner(job->model_path, &job->options, &job->model, &job->runner, err));

    if (count && !cli_has_extension(paths[0], ".npy") &&
        dp_model_describe(job->model)->takes_photos) {
        if (count > 1 || is_folder(paths[0]))
            return dp_fail(
                err, DP_BAD_ARGUMENT,
                "`audit MODEL` takes one photo; `audit measure` takes many, and folders");
        DP_TRY(run_photo(job, paths[0], err));
    } else if (job->subject.parts) {
        return dp_fail(err, DP_BAD_ARGUMENT, "--box, --depth and --mask go with a photo");
    } else if (count) {
        DP_TRY(cli_load_inputs(paths, count, job->runner, &job->inputs, err));
        dp_audit_photo(auditing->audit, paths[0]);
        run_tensors(job, job->inputs.items, count, paths[0]);
    } else {
        DP_TRY(run_recorded_inputs(job, err));
    }
    return cli_auditing_finish(auditing, found, err);
}

static bool take_option(int option, request *job)
{
    if (option == 'd')
        return job->options.dense = true;
    return cli_subject_option(option, &job->subject) ||
           cli_auditing_option(option, &job->auditing) || cli_running_option(option, &job->options);
}

static int audit_model(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"dense", no_argument, NULL, 'd'}, AUDIT_OPTIONS, SUBJECT_OPTIONS, RUNNING_OPTIONS, {0},
    };
    request job = {.subject.min_score = DP_MODELS_OWN_SCORE, .auditing.steps = true};
    for (int option; (option = cli_next_option(argc, argv, OPTIONS)) != -1;)
        if (!take_option(option, &job))
            return EXIT_UNUSABLE;
    if (argc - optind < (job.auditing.against_path ? 1 : 2))
        return cli_refuse("name a model and its input; see `decapod audit --help`");
    job.model_path = argv[optind];

    dp_error err;
    bool found = false;
    dp_status status = run_all(&job, argv + optind + 1, argc - optind - 1, &found, &err);
    cli_auditing_close(&job.auditing);
    cli_arrays_free(&job.inputs);
    cli_subject_free(&job.subject);
    dp_image_free(&job.photo);
    dp_runner_free(job.runner);
    dp_model_free(job.model);
    if (status != DP_OK)
        return cli_refuse("%s", err.message);
    return found || job.failed ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    bool measures = argc > 1 && strcmp(argv[1], "measure") == 0;
    if (!measures && !(argc > 1 && strcmp(argv[1], "watch") == 0))
        return audit_model(argc, argv);
    cli_auditing auditing = {0};
    argv[1] = argv[0]; /* so that messages point to the audit's help */
    int status = (measures ? cli_run_measure : cli_audit_watch)(argc - 1, argv + 1, &auditing);
    cli_auditing_close(&auditing);
    return status;
}

const cli_verb cli_audit = {"audit", "check, record or compare every step of a run", HELP, run};
