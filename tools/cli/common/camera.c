#include "tools/cli/common/camera.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "tools/cli/common/output.h"

static dp_camera *volatile camera; /* for the signal handler */

static void stop_camera(int signal_number)
{
    (void)signal_number;
    if (camera)
        dp_camera_stop(camera);
}

dp_status cli_camera_follow(const cli_camera *job, int64_t *dropped, dp_error *err)
{
    dp_camera *opened;
    DP_TRY(dp_camera_open(STDIN_FILENO, job->latest, &opened, err));
    camera = opened;
    if (job->live) {
        struct sigaction stop = {.sa_handler = stop_camera, .sa_flags = SA_RESTART};
        sigaction(SIGINT, &stop, NULL);
        sigaction(SIGTERM, &stop, NULL);
    }
    dp_status status = DP_OK;
    for (dp_frame frame = {.number = 1}; frame.number && status == DP_OK;) {
        dp_error cause;
        bool failed = dp_camera_next(opened, &frame, &cause) != DP_OK;
        if (frame.number)
            *dropped = frame.dropped;
        if (frame.number || failed)
            status = job->take(job->verb, job->index, frame, failed ? &cause : NULL, err);
    }
    camera = NULL;
    dp_camera_close(opened);
    return status;
}

dp_status cli_refuse_recordings(char *const *paths, int count, dp_error *err)
{
    for (int i = 0; i < count; i++)
        if (cli_has_extension(paths[i], ".mjpeg") || cli_has_extension(paths[i], ".mjpg") ||
            cli_has_extension(paths[i], ".y4m"))
            return dp_fail(err, DP_BAD_ARGUMENT,
                           "%s: frames are read from standard input; write `- < FILE` for it",
                           paths[i]);
    return DP_OK;
}

void cli_frame_time(const dp_frame *frame, char text[FRAME_TIME_SIZE])
{
    struct tm utc;
    size_t used = strftime(text, FRAME_TIME_SIZE, "%FT%T",
                           gmtime_r(&(time_t){(time_t)(frame->time_ms / 1000)}, &utc));
    snprintf(text + used, FRAME_TIME_SIZE - used, ".%03dZ", (int)(frame->time_ms % 1000));
}
