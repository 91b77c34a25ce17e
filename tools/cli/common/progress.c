#include "tools/cli/common/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/base/numbers.h"
#include "engine/probes/limits.h"

enum { CELLS = 30, LONGEST_WORDS = 48, USUAL_COLUMNS = 80, REDRAW_MS = 100 };

cli_progress cli_progress_start(int total)
{
    const char *terminal = getenv("TERM");
    bool capable = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    return (cli_progress){total, dp_now_ms(), .wanted = capable && total > 1};
}

/* A line that wraps could not be drawn over. */
static int room(void)
{
    struct winsize screen;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &screen) == 0 && screen.ws_col;
    return (known ? screen.ws_col : USUAL_COLUMNS) - 1;
}

static void add_time_left(char *to, size_t size, int seconds)
{
    if (seconds < 3600)
        snprintf(to, size, "  %d:%02d left", seconds / 60, seconds % 60);
    else
        snprintf(to, size, "  %d:%02d:%02d left", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

void cli_progress_show(cli_progress *bar, int done)
{
    double now = dp_now_ms();
    if (!bar->wanted || (bar->shown && now - bar->drawn < REDRAW_MS))
        return;
    char words[LONGEST_WORDS], cells[CELLS + 1] = "", line[CELLS + LONGEST_WORDS + 3];
    int length = snprintf(words, sizeof words, "%d/%d", done, bar->total), columns = room();
    if (done > bar->skipped) {
        double seconds_each = (now - bar->started) / 1000 / (done - bar->skipped);
        add_time_left(words + length, sizeof words - length,
                      (int)(seconds_each * (bar->total - done) + 0.5));
    }
    int count = dp_clamp(columns - (int)strlen(words) - 3, 0, CELLS);
    for (int i = 0; i < count; i++)
        cells[i] = (double)i / count < (double)done / bar->total ? '#' : '-';
    length = snprintf(line, sizeof line, "[%s] %s", cells, words);
    bar->shown = dp_min(dp_max(length, bar->shown), columns);
    fprintf(stderr, "\r%-*.*s", bar->shown, bar->shown, line);
    bar->drawn = now;
}

void cli_progress_hide(cli_progress *bar)
{
    if (bar->shown)
        fprintf(stderr, "\r%*s\r", bar->shown, "");
    bar->shown = 0;
}
