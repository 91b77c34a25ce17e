/* What `decapod watch` prints and draws. */
#ifndef DP_CLI_WATCH_OUTPUT_H
#define DP_CLI_WATCH_OUTPUT_H

#include "tools/cli/watch/watching.h"

/* JSON lines on standard output, as dp_logbook_deliver picks them. */
dp_status cli_print_events(dp_logbook *book, const char *tank, bool again, dp_error *err);

/* CSV on standard output. */
dp_status cli_print_tanks(dp_logbook *book, dp_error *err);

/* The timeline and the report, each if it was asked for. */
dp_status cli_save_views(const cli_watching *job, dp_error *err);

/* FOLDER/TANK.overlay.jpg, with the frame's time after the tank if `dated`. */
dp_status cli_save_frame(const char *folder, const char *tank, bool dated, dp_image *photo,
                         const dp_observation *seen, dp_error *err);

/* The whole page of --report. The caller checks the stream. */
dp_status cli_watch_page(dp_logbook *book, const char *database, int hours, FILE *to,
                         dp_error *err);

#endif
