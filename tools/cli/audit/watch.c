/* decapod audit watch: folders of frames, into a logbook that lasts only as long as the audit. */
#include <stdlib.h>
#include <strings.h>

#include "tools/cli/audit/auditing.h"
#include "tools/cli/common/photos.h"
#include "tools/cli/common/running.h"

typedef struct {
    cli_auditing *auditing;
    const char *model_paths[DP_MAX_MODELS];
    int model_count;
    dp_watch_options options;

    dp_watcher *watcher;
    cli_photos frames;
    bool failed;
} request;

static bool hear(void *user, const dp_tank_frame *frame, dp_image *photo,
                 const dp_observation *seen)
{
    request *job = user;
    (void)photo;
    if (*seen->note.message)
        job->failed = cli_auditing_trouble(job->auditing, frame->path, seen->note.message);
    return true;
}

static dp_status watch(request *job, char **folders, int count, bool *found, dp_error *err)
{
    dp_watch_options *options = &job->options;
    const char *record = job->auditing->record_path;
    DP_TRY(cli_list_photos(folders, count, &job->frames, err));
    DP_TRY(cli_spare_photos(record, &job->frames, err));
    DP_TRY(dp_shelf_open(job->model_paths, job->model_count, &options->models, err));
    for (int i = 0; i < dp_shelf_count(options->models); i++)
        DP_TRY(cli_output_spare(record, dp_shelf_path(options->models, i), err));
    DP_TRY(cli_auditing_open(job->auditing, err));
    options->running.trace = job->auditing->trace;
    options->running.dense |= job->auditing->dense;
    DP_TRY(dp_logbook_open(NULL, true, &options->logbook, err));
    DP_TRY(dp_watcher_create(options, &job->watcher, err));
    DP_TRY(dp_watch_files(job->watcher, (const char *const *)job->frames.paths, job->frames.count,
                          hear, job, err));
    return cli_auditing_finish(job->auditing, found, err);
}

static bool take_option(int option, request *job)
{
    if (option == 'm')
        return cli_add_path(job->model_paths, &job->model_count, DP_MAX_MODELS, "--model");
    if (option == 'g')
        return cli_integer(1, DP_LONGEST_GAP_MINUTES, &job->options.gap_minutes);
    if (option == 'd')
        return job->options.running.dense = true;
    return cli_auditing_option(option, job->auditing) ||
           cli_running_option(option, &job->options.running);
}

int cli_audit_watch(int argc, char **argv, cli_auditing *auditing)
{
    static const struct option OPTIONS[] = {
        {"model", required_argument, NULL, 'm'},
        {"gap", required_argument, NULL, 'g'},
        {"dense", no_argument, NULL, 'd'},
        AUDIT_OPTIONS,
        RUNNING_OPTIONS,
        {0},
    };
    request job = {.auditing = auditing};
    for (int option; (option = cli_next_option(argc, argv, OPTIONS)) != -1;)
        if (!take_option(option, &job))
            return EXIT_UNUSABLE;
    if (argc - optind < 2 || strcasecmp(argv[optind], "lobster") != 0 || !job.model_count)
        return cli_refuse(
            "name lobster, folders of frames and --model; see `decapod audit --help`");

    dp_error err;
    bool found = false;
    dp_status status = watch(&job, argv + optind + 1, argc - optind - 1, &found, &err);
    dp_watcher_free(job.watcher);
    dp_logbook_close(job.options.logbook);
    dp_shelf_free(job.options.models);
    cli_photos_free(&job.frames);
    if (status != DP_OK)
        return cli_refuse("%s", err.message);
    return found || job.failed ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}
