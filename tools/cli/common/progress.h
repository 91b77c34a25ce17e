/* A progress bar on standard error, shown only on a terminal. It uses no colour or escape code. */
#ifndef DP_CLI_PROGRESS_H
#define DP_CLI_PROGRESS_H

#include <stdbool.h>

typedef struct {
    int total;
    double started, drawn;
    bool wanted;
    int skipped; /* how many of those that are done took no time; the caller counts them */
    int shown;   /* how many columns it covers now */
} cli_progress;

cli_progress cli_progress_start(int total);
void cli_progress_show(cli_progress *bar, int done);

/* Call it before anything else is printed. */
void cli_progress_hide(cli_progress *bar);

#endif
