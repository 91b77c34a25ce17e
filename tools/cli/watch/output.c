#include "tools/cli/watch/output.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "regress/csv_write.h"
#include "tools/cli/common/json_lines.h"
#include "tools/cli/common/output.h"
#include "tools/cli/common/photos.h"

static bool print_event(void *failure, const dp_tank_event *event)
{
    cli_json_line(json_pack("{s:o, s:o, s:s, s:o, s:s, s:s, s:b, s:o, s:o}", "id",
                            cli_json_text(event->id), "tank", cli_json_text(event->tank), "time",
                            dp_time_print(event->utc_ms).text, "event", cli_json_text(event->kind),
                            "state", dp_tank_state_name(event->state), "stage",
                            dp_tank_stage(event->state), "alert", event->alert, "frame",
                            cli_json_text(event->frame), "message", cli_json_text(event->message)),
                  stdout);
    /* In a file it must be on the disk before it counts as sent. Pipes cannot be synced. */
    if (fflush(stdout) != 0 || (fdatasync(STDOUT_FILENO) != 0 && errno != EINVAL && errno != EROFS))
        *(int *)failure = errno;
    return !*(int *)failure;
}

dp_status cli_print_events(dp_logbook *book, const char *tank, bool again, dp_error *err)
{
    int failure = 0;
    DP_TRY(dp_logbook_deliver(book, tank, again, print_event, &failure, err));
    if (failure)
        return dp_fail(err, DP_BAD_FILE, "cannot write to standard output: %s; no event is lost",
                       strerror(failure));
    return DP_OK;
}

static void print_tank(void *user, const dp_tank_status *tank)
{
    (void)user;
    dp_csv_write_text(stdout, tank->name);
    if (tank->frames)
        printf(",%s,%s,%s,%s,%.2f,", dp_tank_stage(tank->state), dp_tank_state_name(tank->state),
               dp_time_print(tank->since_ms).text, dp_time_print(tank->last_ms).text,
               (double)tank->observed_ms / 3.6e6);
    else
        fputs(",,,,,,", stdout);
    if (tank->observed_ms)
        printf("%.1f", 100.0 * (double)tank->stressed_ms / (double)tank->observed_ms);
    printf(",%" PRId64 ",", tank->frames);
    dp_csv_write_text(stdout, tank->note);
    putchar('\n');
}

dp_status cli_print_tanks(dp_logbook *book, dp_error *err)
{
    puts("tank,stage,state,since,last_frame,observed_h,stress_percent,frames,note");
    return dp_logbook_tanks(book, print_tank, NULL, err);
}

dp_status cli_save_views(const cli_watching *job, dp_error *err)
{
    dp_logbook *book = job->options.logbook;
    cli_output file;
    if (job->timeline_path) {
        DP_TRY(cli_output_open(job->timeline_path, &file, err));
        DP_TRY(cli_output_finish(
            &file, dp_timeline_write(book, job->hours, false, file.stream, err), err));
    }
    if (!job->report_path)
        return DP_OK;
    DP_TRY(cli_output_open(job->report_path, &file, err));
    dp_status status = cli_watch_page(book, job->database, job->hours, file.stream, err);
    return cli_output_finish(&file, status, err);
}

dp_status cli_save_frame(const char *folder, const char *tank, bool dated, dp_image *photo,
                         const dp_observation *seen, dp_error *err)
{
    char name[3 * DP_TANK_NAME_SIZE + sizeof(dp_time_text)], *end = name, path[PATH_MAX];
    for (const unsigned char *c = (const unsigned char *)tank; *c; c++) /* it stays in the folder */
        end += sprintf(
            end, *c < ' ' || strchr("/\\%:", *c) || (*c == '.' && end == name) ? "%%%02X" : "%c",
            *c);
    sprintf(end, "%s%s", dated ? "_" : "", dated ? dp_time_print(seen->utc_ms).text : "");
    while ((end = strchr(name, ':')))
        *end = '-';
    snprintf(path, sizeof path, "%s/%s" OVERLAY_ENDING, folder, name);
    cli_output file;
    DP_TRY(cli_output_open(path, &file, err));
    return cli_output_finish(&file, dp_observation_draw(photo, tank, seen, file.stream, err), err);
}
