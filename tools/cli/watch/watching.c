#include "tools/cli/watch/watching.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "engine/probes/limits.h"
#include "regress/text.h"
#include "tools/cli/cli.h"
#include "tools/cli/common/photos.h"
#include "tools/cli/common/progress.h"
#include "tools/cli/watch/capture.h"
#include "tools/cli/watch/output.h"

static volatile sig_atomic_t stops;

static void ask_to_stop(int number)
{
    (void)number;
    stops = stops ? 2 : 1;
}

static dp_status begin(cli_watching *job, dp_error *err)
{
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, a capture's status would be lost */
    return cli_print_events(job->options.logbook, NULL, false, err); /* what a crash held back */
}

/* Live, only each tank's latest overlay and those of its events are kept: weeks fill no disk. */
static dp_status report(cli_watching *job, const dp_tank_frame *frame, dp_image *photo,
                        const dp_observation *seen, dp_error *err)
{
    bool live = frame->order == DP_ORDER_LIVE, counted = seen->outcome == DP_FRAME_COUNTED;
    const char *note = seen->note.message, *subject = live ? frame->tank : frame->path;
    if (*note && !live && strncmp(note, subject, strlen(subject)) == 0)
        cli_refuse("%s", note);
    else if (*note)
        cli_refuse("%s: %s", subject, note);
    job->counted += counted;
    job->known += seen->outcome == DP_FRAME_KNOWN;
    job->failed += *note != '\0';
    if (!counted)
        return DP_OK;
    job->observed |= seen->observed_ms > 0;
    DP_TRY(cli_print_events(job->options.logbook, frame->tank, false, err));
    const char *folder = job->overlay_folder;
    if (folder && cli_save_frame(folder, frame->tank, !live || seen->event, photo, seen, err))
        job->failed += cli_refuse("%s", err->message) != 0;
    return DP_OK;
}

typedef struct {
    cli_watching *job;
    cli_progress bar;
    int done;
    dp_status status;
    dp_error *err;
} listening;

static bool hear(void *user, const dp_tank_frame *frame, dp_image *photo,
                 const dp_observation *seen)
{
    listening *run = user;
    if (seen->event || *seen->note.message)
        cli_progress_hide(&run->bar);
    run->status = report(run->job, frame, photo, seen, run->err);
    cli_progress_show(&run->bar, ++run->done);
    return run->status == DP_OK && !stops;
}

dp_status cli_watch_folders(cli_watching *job, char **arguments, int count, dp_error *err)
{
    DP_TRY(begin(job, err));
    cli_photos photos = {0};
    for (int i = 0; i < count; i++) { /* an empty tank keeps no other from being watched */
        int before = photos.count;
        if (cli_list_files(arguments[i], cli_is_photo, &photos, err) != DP_OK)
            job->failed += cli_refuse("%s: %s", arguments[i], err->message) != 0;
        else if (photos.count == before)
            job->failed += cli_refuse("%s: there are no photos in this folder", arguments[i]) != 0;
    }
    listening run = {job, cli_progress_start(photos.count), .err = err};
    dp_status status = cli_spare_photos(job->report_path, &photos, err);
    if (status == DP_OK)
        status = dp_watch_files(job->watcher, (const char *const *)photos.paths, photos.count, hear,
                                &run, err);
    cli_progress_hide(&run.bar);
    if (stops && run.done < photos.count)
        job->failed += cli_refuse("stopped; the same command goes on from here") != 0;
    cli_photos_free(&photos);
    return status != DP_OK ? status : run.status;
}

static dp_time time_of(const cli_watching *job, int64_t round)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t ms = job->simulated ? job->start_ms + round * llrint(60000 * job->every_minutes)
                                : 1000 * (int64_t)now.tv_sec + now.tv_nsec / 1000000;
    return (dp_time){ms, ms, 0};
}

static dp_status take_photo(const cli_watching *job, dp_tank_place *tank, dp_time time,
                            dp_image *out, dp_error *err)
{
    dp_numeral at[3];
    static char setting[48]; /* setenv would keep every value that it was ever given */
    for (int i = 0; i < 3; i++)
        at[i] = dp_print_number(tank->at[i], 15);
    snprintf(setting, sizeof setting, "DECAPOD_TIME=%" PRId64, time.utc_ms / 1000);
    if (putenv(setting) != 0)
        return dp_out_of_memory(err);
    char *command[] = {job->program, tank->name, at[0].text, at[1].text, at[2].text, NULL};
    return cli_capture(command, job->timeout_seconds, &stops, out, err);
}

static dp_status visit(cli_watching *job, dp_tank_place *tank, int64_t round, dp_error *err)
{
    dp_logbook *book = job->options.logbook;
    dp_tank_frame frame = {tank->name, "camera", time_of(job, round), DP_ORDER_LIVE};
    dp_observation seen = {.outcome = DP_FRAME_UNUSABLE};
    bool known = false;
    if (job->simulated)
        DP_TRY(dp_logbook_has(book, &frame, &known, err));
    job->known += known;
    if (known)
        return DP_OK;

    dp_image photo = {0};
    dp_status taken = take_photo(job, tank, frame.time, &photo, &seen.note), status = DP_OK;
    if (taken == DP_BAD_ARGUMENT && !job->counted && !job->failed) /* it is misspelled, not flaky */
        return dp_fail(err, taken, "%s", seen.note.message);
    frame.time = time_of(job, round); /* the camera had to get there first */
    if (taken == DP_OK)
        status = dp_watch(job->watcher, &frame, &photo, &seen, err);
    if (status == DP_OK && seen.outcome == DP_FRAME_UNUSABLE)
        status = dp_logbook_note(book, tank->name, seen.note.message, err);
    if (status == DP_OK)
        status = report(job, &frame, &photo, &seen, err);
    dp_image_free(&photo);
    return status;
}

dp_status cli_watch_tanks(cli_watching *job, dp_tank_place *tanks, int count, dp_error *err)
{
    DP_TRY(begin(job, err));
    for (int64_t round = 0; !stops; round++) {
        double next = dp_now_ms() + 60000 * job->every_minutes; /* no jump moves this clock */
        for (int i = 0; i < count && !stops; i++)
            DP_TRY(visit(job, &tanks[i], round, err));
        if (round + 1 == job->rounds)
            break;
        if (job->simulated)
            continue;
        if (cli_save_views(job, err) != DP_OK)
            job->failed += cli_refuse("%s", err->message) != 0;
        while (!stops && dp_now_ms() < next)
            poll(NULL, 0, (int)fmax(fmin(next - dp_now_ms(), 500), 1));
    }
    return DP_OK;
}
