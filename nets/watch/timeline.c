/* Each tank's states, stress and hip movement over time, as SVG. A tank has an axis of its own, in
 * its own time, so that a clock which jumps spoils no picture. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/shape/plane.h"
#include "nets/species/lobster.h"
#include "nets/watch/records.h"
#include "regress/markup.h"

enum { NOW_ROOM = 10 }; /* the columns that show the last frame */
enum { LEFT = 20, COLUMNS = 920, TOP = 64, PANEL = 112, BAND = 14, PLOT = 48, TICK_ROOM = 80 };
static const char STRESS_INK[] = "#b45309", HIP_INK[] = "#1d4ed8";
static const double FULL_DEVIATION =
    DP_HIPS_MOVING * 100 / DP_STRESS_TO_ARM; /* one line for both */

/* A column shows the furthest state, and the highest figures, of the frames in it. */
typedef struct {
    bool watched;
    dp_tank_state state;
    double stress, hips; /* as shares of the plot's height; NaN if not known */
} column;

typedef struct {
    dp_logbook *book;
    FILE *to;
    int64_t longest;
    bool apart;
    int count;
    int64_t first, last; /* of the tank in hand, in its own time */
    column columns[COLUMNS + 1];
} drawing;

/* The part of the whole drawing from `top` down. */
static void begin_picture(FILE *to, int top, int height)
{
    int width = COLUMNS + 2 * LEFT;
    fprintf(to,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 %d %d %d' "
            "font-size='12' font-family='sans-serif'>\n<rect y='%d' width='100%%' height='100%%' "
            "fill='white'/>\n",
            width, height, top, width, height, top);
}

static void write_swatch(FILE *to, int x, int y, int width, dp_tank_state state)
{
    dp_colour ink = dp_state_colour(state);
    fprintf(to, "<rect x='%d' y='%d' width='%d' height='%d' fill='#%02x%02x%02x' class='%s'/>\n", x,
            y, width, BAND, ink.red, ink.green, ink.blue, dp_tank_state_name(state));
}

static int column_at(const drawing *d, int64_t time)
{
    double share = (double)(time - d->first) / (double)(d->last - d->first);
    return (int)dp_between(share * (COLUMNS - NOW_ROOM), 0, COLUMNS + 1);
}

/* A frame holds until the next, unless there is a gap. */
static void gather(drawing *d, const char *tank)
{
    for (int x = 0; x <= COLUMNS; x++)
        d->columns[x] = (column){.stress = NAN, .hips = NAN};
    sqlite3_stmt *rows = dp_sql_select(
        d->book,
        "SELECT elapsed_ms, span_ms, state, 1.0 * stressed_ms / observed_ms, hip_deviation, "
        "posture IS NOT NULL OR shell_score IS NOT NULL FROM observations "
        "WHERE tank = ? AND elapsed_ms <= ? ORDER BY number DESC",
        SQL_VALUES(SQL_TEXT(tank), SQL_WHOLE(d->last)));
    int64_t held = d->longest;
    while (dp_sql_next(d->book, rows) && sqlite3_column_int64(rows, 0) >= d->first) {
        int64_t time = sqlite3_column_int64(rows, 0);
        dp_tank_state state = dp_sql_state(d->book, rows, 2);
        int from = column_at(d, time), to = dp_max(from, column_at(d, time + held) - 1);
        held = sqlite3_column_int(rows, 1);
        for (int x = from; x <= to && sqlite3_column_int(rows, 5); x++) {
            column *c = &d->columns[x];
            *c = (column){true, state > c->state ? state : c->state,
                          dp_fmax(c->stress, dp_sql_real(rows, 3)),
                          dp_fmax(c->hips, dp_sql_real(rows, 4) / FULL_DEVIATION)};
        }
    }
    sqlite3_finalize(rows);
}

static void write_band(const drawing *d, int y)
{
    for (int from = 0, to = 0; from <= COLUMNS; from = to) {
        const column *c = &d->columns[from];
        while (to <= COLUMNS && d->columns[to].watched == c->watched &&
               d->columns[to].state == c->state)
            to++;
        if (c->watched)
            write_swatch(d->to, LEFT + from, y, to - from, c->state);
    }
}

static void write_curve(const drawing *d, int bottom, bool of_hips)
{
    fprintf(d->to, "<path fill='none' stroke-width='1.5' stroke='%s' d='",
            of_hips ? HIP_INK : STRESS_INK);
    for (int x = 0, before = -1; x <= COLUMNS; x++) {
        double share = of_hips ? d->columns[x].hips : d->columns[x].stress;
        int y = isnan(share) ? -1 : bottom - (int)lrint(PLOT * dp_fmax(dp_fmin(share, 1), 0));
        if (y >= 0 && before < 0)
            fprintf(d->to, "M%d %d", LEFT + x, y);
        else if (y != before && before >= 0)
            fprintf(d->to, y < 0 ? "H%d" : "H%dV%d", LEFT + x, y);
        else if (y >= 0 && x == COLUMNS)
            fprintf(d->to, "H%d", LEFT + x + 1);
        before = y;
    }
    fputs("'/>\n", d->to);
}

/* Ticks are on whole hours of local time, counted back from the last frame's. */
static void write_axis(const drawing *d, int y, int64_t last_ms)
{
    static const int STEPS[] = {1, 2, 3, 6, 12, 24};
    int64_t least = (d->last - d->first) * TICK_ROOM / COLUMNS, step = DP_HOUR;
    for (int i = 0; step < least; i++)
        step = i < DP_COUNT(STEPS) ? STEPS[i] * DP_HOUR : 2 * step;
    dp_time last;
    if (dp_time_read(dp_time_print(last_ms).text, &last, NULL) != DP_OK)
        return;
    int64_t past = (last.written_ms % step + step) % step;
    for (int64_t back = past; back <= d->last - d->first; back += step) {
        int x = LEFT + column_at(d, d->last - back);
        dp_time_text time = dp_time_print(last.utc_ms - back);
        bool midnight = step >= 24 * DP_HOUR || strncmp(time.text + 11, "00:00", 5) == 0;
        fprintf(d->to, "<path stroke='#999' d='M%d %dv4'/>", x, y);
        fprintf(d->to, "<text x='%d' y='%d' text-anchor='middle' fill='#555'>%.5s</text>\n", x,
                y + 15, time.text + (midnight ? 5 : 11));
    }
}

static void write_tank(void *user, const dp_tank_status *tank)
{
    drawing *d = user;
    int y = TOP + PANEL * d->count++, bottom = y + 6 + BAND + PLOT;
    if (d->apart) {
        fputs("</svg>\n", d->to);
        begin_picture(d->to, y - BAND, PANEL);
    }
    fprintf(d->to, "<text x='%d' y='%d'><tspan font-weight='bold'>", LEFT, y);
    dp_markup_write(d->to, tank->name);
    fputs("</tspan>", d->to);
    if (tank->frames)
        fprintf(d->to, " \u2014 %s %s at %s", dp_tank_stage(tank->state),
                dp_tank_state_name(tank->state), dp_time_print(tank->last_ms).text);
    fputs(*tank->note ? " \u2014 " : "", d->to);
    dp_markup_write(d->to, tank->note);
    fputs("</text>\n", d->to);
    if (!tank->frames)
        return;

    dp_tank recalled;
    dp_recall_tank(d->book, tank->name, &recalled);
    int64_t now = d->last = recalled.clock.elapsed;
    d->first = now - (now > d->longest ? d->longest : now < DP_HOUR ? DP_HOUR : now);
    gather(d, tank->name);
    fprintf(d->to, "<rect x='%d' y='%d' width='%d' height='%d' fill='#f3f3f3'/>\n", LEFT, y + 5,
            COLUMNS + 1, BAND + PLOT + 2);
    write_band(d, y + 5);
    fprintf(d->to, "<path stroke='#999' stroke-dasharray='4' d='M%d %dh%d'/>\n", LEFT,
            bottom - PLOT * DP_STRESS_TO_ARM / 100, COLUMNS);
    write_curve(d, bottom, false);
    write_curve(d, bottom, true);
    write_axis(d, bottom, recalled.clock.last - recalled.clock.leap);
}

static void write_key(FILE *to)
{
    for (dp_tank_state state = 0; state < DP_TANK_STATE_COUNT; state++) {
        int x = LEFT + 150 * (int)state;
        write_swatch(to, x, 8, BAND, state);
        fprintf(to, "<text x='%d' y='19'>%s %s</text>\n", x + BAND + 4, dp_tank_stage(state),
                dp_tank_state_name(state));
    }
    fprintf(to,
            "<text x='%d' y='39'><tspan fill='%s'>Stress in the past six hours</tspan> and <tspan "
            "fill='%s'>hip movement</tspan>; the dashes are the threshold of each. Where a band is "
            "missing, nothing was seen.</text>\n",
            LEFT, STRESS_INK, HIP_INK);
}

dp_status dp_timeline_write(dp_logbook *book, int hours, bool apart, FILE *to, dp_error *err)
{
    if (hours < 1)
        return dp_fail(err, DP_BAD_ARGUMENT, "a timeline takes at least an hour");
    drawing *d = malloc(sizeof *d);
    if (!d)
        return dp_out_of_memory(err);
    *d = (drawing){book, to, .longest = hours * DP_HOUR, apart};
    dp_sql(book, "BEGIN", NULL); /* one moment's view, while a watcher writes on */
    int tanks = (int)dp_sql(book, "SELECT count(*) FROM tanks", NULL);
    begin_picture(to, 0, apart ? TOP - BAND : TOP + PANEL * tanks);
    write_key(to);
    dp_status status = dp_logbook_tanks(book, write_tank, d, err);
    fputs("</svg>\n", to);
    free(d);
    DP_TRY(status);
    dp_sql(book, "COMMIT", NULL);
    return dp_logbook_check(book, err);
}
