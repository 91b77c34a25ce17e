#include "geometry/centreline/taper.h"

#include "engine/base/exact.h"
#include "geometry/centreline/sections.h"
#include "geometry/shape/bilinear.h"
#include "geometry/shape/plane.h"

/* All are in pixels. */
enum {
    FIRST_WIDTH = 9,       /* a trail starts where the body is this wide, */
    MOST_FIRST_WIDTH = 13, /* unless it jumps past this, as at a blunt end */
    REACH = 9,             /* to the ground on each side */
    SHORTEST = 4,
    LONGEST = 96,
    STEERING = 6, /* the stretch that gives the heading */
};
static const double LAST_WIDTH = 0.8, ANTENNA_WIDTH = 1.8;
static const double MOST_SCATTER = 0.6; /* of the widths about a taper */
static const double MOST_CLIFF = 2;     /* a taper's width where the trail gave out */

typedef struct {
    double rgb[3];
} colour;

static double dot(colour a, colour b)
{
    return a.rgb[0] * b.rgb[0] + a.rgb[1] * b.rgb[1] + a.rgb[2] * b.rgb[2];
}

static colour less_ground(const dp_image *photo, dp_point at, dp_point right)
{
    colour sum = {{0}};
    for (int i = 0; i < 2; i++)
        for (int side = -1; side <= 1; side += 2)
            dp_mix_in(sum.rgb, -0.25, photo, dp_advance(at, right, side * (REACH + i)));
    return sum;
}

/* The body's cover summed across it, which holds for a width under a pixel too. Moves `at` to the
 * middle. */
static double width_at(const dp_image *photo, colour contrast, double expected, dp_point right,
                       dp_point *at)
{
    const double step = 0.5;
    const colour ground = less_ground(photo, *at, right);
    const int steps = (int)(dp_fmin(expected / 2 + 2, REACH) / step);
    double width = 0, moment = 0;
    for (int i = -steps; i <= steps; i++) {
        colour here = ground;
        dp_mix_in(here.rgb, 1, photo, dp_advance(*at, right, i * step));
        const double cover = step * dot(here, contrast) / dot(contrast, contrast);
        width += cover;
        moment += cover * i * step;
    }
    if (width >= LAST_WIDTH)
        *at = dp_advance(*at, right, dp_between(moment / width, -1, 1));
    return width;
}

/* The middle of the body and its width, a pixel apart, out to where it is too faint or goes on
 * as an antenna. */
typedef struct {
    dp_point points[LONGEST], heading;
    double widths[LONGEST]; /* with one more than `count`: the first that is left out */
    int count;
} trail;

static bool follow(const dp_image *photo, dp_point at, trail *t)
{
    colour contrast = less_ground(photo, at, dp_across(t->heading));
    dp_mix_in(contrast.rgb, 1, photo, at);
    double width = MOST_FIRST_WIDTH;
    for (; t->count < LONGEST && dot(contrast, contrast) > 0; t->count++) {
        width = width_at(photo, contrast, width, dp_across(t->heading), &at);
        t->widths[t->count] = width;
        if (width < LAST_WIDTH)
            return t->count >= SHORTEST;
        if (t->count >= SHORTEST + STEERING && t->widths[t->count - STEERING] < ANTENNA_WIDTH &&
            width > 0.8 * t->widths[t->count - STEERING]) {
            t->count -= STEERING;
            return true;
        }
        t->points[t->count] = at;
        if (t->count >= STEERING)
            t->heading = dp_unit(dp_minus(at, t->points[t->count - STEERING]));
        at = dp_advance(at, t->heading, 1);
    }
    return false;
}

typedef struct {
    double tip;     /* pixels along the trail */
    double scatter; /* of the widths about the fit; infinite if they do not fall to the tip */
} taper;

/* A cone's width falls along a straight line; a rounded tip's does once it is squared. */
static taper fit(const trail *t, bool rounded)
{
    double n = 0, s = 0, w = 0, ss = 0, sw = 0, squares = 0;
    for (int i = 0; i < t->count; i++) {
        const double width = t->widths[i], level = rounded ? width * width : width;
        const double weight = rounded ? 1 / level : 1;
        n += weight, s += weight * i, w += weight * level;
        ss += weight * i * i, sw += weight * i * level;
    }
    const double slope = (n * sw - s * w) / (n * ss - s * s), start = (w - slope * s) / n;
    for (int i = 0; i <= t->count; i++) {
        const double level = dp_fmax(start + slope * i, 0), width = rounded ? sqrt(level) : level;
        if (i < t->count)
            squares += (width - t->widths[i]) * (width - t->widths[i]);
        else if (!(slope < 0 && width < MOST_CLIFF))
            squares = INFINITY;
    }
    /* A cone whose very tip is rounded ends sooner than its sides would. */
    const double fall = t->widths[0] / (-start / slope);
    const double farthest = t->count - 1 + (t->widths[t->count] + LAST_WIDTH) / fall;
    return (taper){dp_fmin(-start / slope, farthest), sqrt(squares / t->count)};
}

/* Judged where the body is plain to see, since a shadow may draw out the rest. */
static bool is_stubby(const trail *t)
{
    int at = 0;
    while (at < t->count && t->widths[at] > MOST_CLIFF)
        at++;
    return t->widths[0] - t->widths[at] > 0.65 * at;
}

/* `way` leads inwards from the line's `end`. Returns the new end; there is room beyond the old. */
static dp_point *mend(const dp_image *photo, const dp_mask *body, double spacing, dp_point *end,
                      int way)
{
    trail t = {.count = 0};
    dp_point start = *end;
    const dp_point *middle = end + way * DP_STATIONS / 2;
    const double girth = dp_section_width(body, *middle, dp_minus(middle[1], middle[-1]));
    double width = 0;
    int station = 0;
    for (int back = 1; width <= dp_fmin(FIRST_WIDTH, 0.75 * girth); back++) {
        station = (int)(back / spacing);
        if (station > DP_STATIONS / 3)
            return end;
        const dp_point inwards = dp_minus(end[way * (station + 1)], end[way * station]);
        start = dp_advance(end[way * station], inwards, back / spacing - station);
        t.heading = dp_unit((dp_point){-inwards.x, -inwards.y});
        width = dp_section_width(body, start, inwards);
    }
    if (width > MOST_FIRST_WIDTH || !follow(photo, start, &t))
        return end;
    const taper cone = fit(&t, false), dome = fit(&t, true);
    taper best = dome.scatter < 0.9 * cone.scatter ? dome : cone;
    if (!(best.scatter < MOST_SCATTER))
        return end;
    /* The mask loses little of a stubby tip, and is less misled by a shadow beyond it. */
    const double little_lost = 0.5, much_lost = 7, clean = 0.2;
    const double masked = dp_length(dp_minus(*end, start));
    if (best.scatter > clean && is_stubby(&t) && best.tip < masked + much_lost)
        best.tip = dp_fmin(best.tip, masked + little_lost);
    end += way * (station + 1);
    int last = 0;
    for (int i = 0; i < dp_fmin(t.count, best.tip - 1); i += STEERING)
        *(end -= way) = t.points[last = i];
    const dp_point ahead =
        last + 3 < t.count ? dp_unit(dp_minus(t.points[t.count - 1], t.points[last])) : t.heading;
    *(end -= way) = dp_advance(t.points[last], ahead, best.tip - last);
    return end;
}

void dp_taper_follow(const dp_image *photo, const dp_mask *body, dp_centreline *line)
{
    enum { SPARE = LONGEST / STEERING + 1, LAST = DP_STATIONS - 1 };
    dp_point room[SPARE + DP_STATIONS + SPARE], *points = room + SPARE;
    if (line->length == 0)
        return;
    for (int i = 0; i <= LAST; i++)
        points[i] = line->points[i];
    dp_point *head = mend(photo, body, line->length / LAST, points, 1);
    dp_point *tail = mend(photo, body, line->length / LAST, points + LAST, -1);
    dp_curve_space_evenly((dp_curve){head, (int)(tail - head) + 1}, line->points);
    line->length = dp_curve_length((dp_curve){line->points, DP_STATIONS});
}
