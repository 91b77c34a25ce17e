/* The report of `watch`: where each tank stands, the latest events, and the timelines. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "tools/cli/common/output.h"
#include "tools/cli/report/grid.h"
#include "tools/cli/watch/output.h"

enum { MOST_EVENTS = 1000 };

typedef struct {
    int tanks, troubled, in_state[DP_TANK_STATE_COUNT];
} census;

typedef struct {
    dp_tank_event latest[MOST_EVENTS]; /* a ring */
    int count;
} history;

static cli_tone tone_of(dp_tank_state state)
{
    return state == DP_TANK_NORMAL    ? CLI_GOOD
           : state == DP_TANK_STRESS  ? CLI_PLAIN
           : state == DP_TANK_MOULTED ? CLI_BAD
                                      : CLI_DOUBTFUL;
}

static void time_cell(FILE *to, int64_t utc_ms)
{
    dp_time_text time = dp_time_print(utc_ms);
    char minute[32];
    snprintf(minute, sizeof minute, "%.10s %.5s", time.text, time.text + 11);
    cli_text_cell(to, minute);
}

static void count_tank(void *user, const dp_tank_status *tank)
{
    census *room = user;
    room->tanks++;
    room->troubled += *tank->note != '\0';
    room->in_state[tank->state] += tank->frames > 0;
}

static dp_status write_tiles(dp_logbook *book, FILE *to, dp_error *err)
{
    census room = {0};
    DP_TRY(dp_logbook_tanks(book, count_tank, &room, err));
    const int *in = room.in_state;
    cli_tile tiles[] = {
        {"Tanks", room.tanks, .remark = "in the logbook"},
        {"Moulted", in[DP_TANK_MOULTED], .remark = "a shell lies in the tank"},
        {"Moulting", in[DP_TANK_MOULTING] + in[DP_TANK_SHELL_CHECK], .remark = "no shell seen yet"},
        {"Armed", in[DP_TANK_ARMED], .remark = "long stressed: a moult may be near"},
        {"Without a frame", room.troubled, .remark = "at the last visit"},
    };
    cli_tiles(to, tiles, DP_COUNT(tiles));
    return DP_OK;
}

static void write_tank(void *user, const dp_tank_status *tank)
{
    cli_grid *grid = user;
    FILE *to = grid->to;
    bool seen = tank->frames > 0;
    cli_grid_row(grid, seen && !*tank->note ? tone_of(tank->state) : CLI_BAD);
    cli_text_cell(to, tank->name);
    cli_badge_cell(to, seen ? dp_tank_state_name(tank->state) : "unseen", tank->note);
    cli_text_cell(to, seen ? dp_tank_stage(tank->state) : NULL);
    for (int i = 0; i < 2; i++)
        if (seen)
            time_cell(to, i ? tank->last_ms : tank->since_ms);
        else
            cli_text_cell(to, NULL);
    cli_number_cell(to, seen ? (double)tank->observed_ms / 3.6e6 : NAN, 1);
    cli_share_cell(to, seen ? (double)tank->stressed_ms / (double)tank->observed_ms : NAN);
    cli_number_cell(to, (double)tank->frames, 0);
}

static bool keep_event(void *user, const dp_tank_event *event)
{
    history *events = user;
    events->latest[events->count++ % MOST_EVENTS] = *event;
    return true;
}

static dp_status write_events(dp_logbook *book, FILE *to, dp_error *err)
{
    history *events = calloc(1, sizeof *events);
    if (!events)
        return dp_out_of_memory(err);
    dp_status status = dp_logbook_deliver(book, NULL, true, keep_event, events, err);
    cli_grid grid = cli_grid_begin(to, events->count > MOST_EVENTS ? "The latest events" : "Events",
                                   events->count ? "The last comes first." : "There are none yet.");
    cli_headings(to, "Time|Tank|Event|Message");
    for (int i = events->count - 1; i >= dp_max(events->count - MOST_EVENTS, 0); i--) {
        const dp_tank_event *event = &events->latest[i % MOST_EVENTS];
        cli_grid_row(&grid, event->alert ? CLI_BAD : CLI_PLAIN);
        time_cell(to, event->utc_ms);
        cli_text_cell(to, event->tank);
        cli_badge_cell(to, event->kind, "");
        cli_text_cell(to, event->message);
    }
    cli_grid_end(&grid);
    free(events);
    return status;
}

dp_status cli_watch_page(dp_logbook *book, const char *database, int hours, FILE *to, dp_error *err)
{
    cli_page_begin(to, "Lobster tanks", cli_file_name(database));
    DP_TRY(write_tiles(book, to, err));
    cli_grid grid = cli_grid_begin(to, "Tanks", "As of each one's last frame, in local time.");
    cli_headings(to, "Tank|State|Stage|Since|Last frame|Observed:h of the last six|"
                     "Stressed:% of that|Frames:");
    DP_TRY(dp_logbook_tanks(book, write_tank, &grid, err));
    cli_grid_end(&grid);
    fputs("<figure class='card drawing'><h3>Timelines</h3>", to);
    cli_element(to, "p class=aside", "Up to %d hour%s of each tank.", hours, cli_plural(hours));
    fputs("<div class=scroller>", to);
    DP_TRY(dp_timeline_write(book, hours, true, to, err));
    fputs("</div></figure>\n", to);
    DP_TRY(write_events(book, to, err));
    cli_page_end(to);
    return DP_OK;
}
