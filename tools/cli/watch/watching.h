/* A run of `decapod watch` over folders, or round the tanks with a capture program. */
#ifndef DP_CLI_WATCHING_H
#define DP_CLI_WATCHING_H

#include "nets/watch.h"

typedef struct {
    const char *database, *overlay_folder, *timeline_path, *report_path;
    int hours; /* of the timelines */

    char *program;
    double every_minutes, timeout_seconds;
    int rounds; /* 0 for no end */
    bool simulated;
    int64_t start_ms;

    dp_watch_options options;
    dp_watcher *watcher;
    int64_t counted, known, failed;
    bool observed; /* some time has counted as that */
} cli_watching;

/* Each goes on until it is done, SIGINT or SIGTERM comes, or events cannot be stored or printed. */
dp_status cli_watch_folders(cli_watching *job, char **arguments, int count, dp_error *err);
dp_status cli_watch_tanks(cli_watching *job, dp_tank_place *tanks, int count, dp_error *err);

#endif
