#include "geometry/centreline/sections.h"

#include <string.h>

#include "engine/base/exact.h"
#include "geometry/shape/plane.h"

enum { CAUTIOUS_ROUNDS = 3, MOST_ROUNDS = 10, THIN = 16 /* widths in a length */ };
enum { LAST = DP_STATIONS - 1, LONGEST_CARRY = DP_STATIONS / 2 };

static double pixel(const dp_mask *mask, int x, int y)
{
    return dp_within(x, mask->width) && dp_within(y, mask->height) &&
           mask->pixels[(size_t)y * mask->width + x];
}

/* Interpolated between the pixels' centres, so that the edge is where this is one half. */
static double cover(const dp_mask *mask, dp_point at)
{
    double x = at.x - mask->x + 0.5, y = at.y - mask->y + 0.5;
    if (!(x > 0 && y > 0 && x < mask->width + 1 && y < mask->height + 1))
        return 0;
    int right = (int)x, lower = (int)y;
    x -= right, y -= lower;
    double above = pixel(mask, right - 1, lower - 1) * (1 - x) + pixel(mask, right, lower - 1) * x;
    double below = pixel(mask, right - 1, lower) * (1 - x) + pixel(mask, right, lower) * x;
    return above * (1 - y) + below * y;
}

/* How far the mask goes on in a direction, up to a limit. A ray along a thin line grazes its
 * staircase, so it gives up only well outside. */
static double reach(const dp_mask *mask, dp_point from, dp_point direction, double limit)
{
    double level = cover(mask, from), edge = 0, gone = 0;
    while (level > 0.25) {
        if (gone >= limit)
            return limit;
        double step = limit - gone < 1 ? limit - gone : 1;
        double next = cover(mask, dp_advance(from, direction, gone + step));
        if (level >= 0.5 && next < 0.5)
            edge = gone + step * (level - 0.5) / (level - next);
        level = next;
        gone += step;
    }
    return edge;
}

typedef struct {
    dp_point middle;
    double width; /* 0 off the mask */
} section;

static section cut(const dp_mask *mask, dp_point at, dp_point along)
{
    dp_point right = dp_across(dp_unit(along)), left = {-right.x, -right.y};
    double to_right = reach(mask, at, right, INFINITY), to_left = reach(mask, at, left, INFINITY);
    return (section){dp_advance(at, right, (to_right - to_left) / 2), to_right + to_left};
}

double dp_section_width(const dp_mask *mask, dp_point at, dp_point along)
{
    return cut(mask, at, along).width;
}

static section cut_at(const dp_slender *shape, const dp_point *line, int i)
{
    dp_point along = dp_minus(line[dp_min(i + 1, LAST)], line[dp_max(i - 1, 0)]);
    bool near_a_tip = dp_min(i, LAST - i) < LAST / 10;
    section found = near_a_tip ? (section){0} : cut(&shape->trunk, line[i], along);
    return found.width == 0 ? cut(&shape->whole, line[i], along) : found;
}

static void cut_all(const dp_slender *shape, const dp_point *line, section *out)
{
    for (int i = 0; i <= LAST; i++)
        out[i] = cut_at(shape, line, i);
}

static double spacing_of(const dp_point *line)
{
    return dp_curve_length((dp_curve){(dp_point *)line, DP_STATIONS}) / LAST;
}

/* A section through a leg or a spur is far wider than most of those near it. */
static bool is_sound(const section *sections, int at, double spacing)
{
    int votes = 0, near = (int)dp_between(15 / (spacing + 0.1), 5, LAST);
    for (int i = dp_max(at - near, 0); i <= dp_min(at + near, LAST); i++)
        if (sections[i].width > 0)
            votes += sections[at].width > 1.25 * sections[i].width + 1 ? -1 : 1;
    return sections[at].width > 0 && votes > 0;
}

/* Near a blunt end, sections meet the end's face and would draw the line into a corner. This counts
 * those that are too near; `way` leads inwards. The margin shrinks as the rounds bring the line
 * onto the axis, and at last lets it follow a body that tapers. */
static int too_near(const section *end, int way, double spacing, int round)
{
    double widest = 0;
    for (int i = LAST / 3 - 1; i >= 0; i--) {
        double width = end[way * i].width;
        widest = dp_fmax(widest, width);
        double widths = round < CAUTIOUS_ROUNDS ? 1.1 - 0.25 * round : 0.5 * width / widest;
        if (i * spacing < widths * width)
            return i + 1;
    }
    return 0;
}

/* Goes on from a curve's end until the mask stops. It bends as the end did, but eases towards the
 * whole curve's `mean_turn` if that is gentler. Each point is put one `way` from the last; returns
 * the last. */
static dp_point *carry_out(const dp_mask *mask, dp_point *end, int way, double mean_turn)
{
    const double easing = 0.05;
    dp_point side = dp_minus(end[0], end[-way]), heading = dp_unit(side);
    double sine = dp_cross(dp_unit(dp_minus(end[-way], end[-2 * way])), heading);
    const double eased = dp_between(way * mean_turn, dp_fmin(sine, 0), dp_fmax(sine, 0));
    double stride = dp_length(side), gone = stride;
    for (int i = 0; i < LONGEST_CARRY && gone == stride; i++, end += way) {
        sine += easing * (eased - sine);
        const double cosine = sqrt(dp_fmax(1 - sine * sine, 0));
        heading =
            dp_advance(dp_advance((dp_point){0, 0}, heading, cosine), dp_across(heading), sine);
        gone = reach(mask, *end, heading, stride);
        end[way] = dp_advance(*end, heading, gone);
    }
    return end;
}

/* Returns the mean width. */
static double refine(const dp_slender *shape, dp_point *line, int round)
{
    section sections[DP_STATIONS];
    double weights[DP_STATIONS], spacing = spacing_of(line), width = 0;
    dp_point room[3 * DP_STATIONS], *middles = room + DP_STATIONS;
    cut_all(shape, line, sections);
    for (int i = 0; i <= LAST; i++) {
        middles[i] = sections[i].middle;
        width += sections[i].width / DP_STATIONS;
        /* A wide section says little about a short wave, and no section about one of a few pixels.
         */
        double coarseness = (sections[i].width + 6) / (6 * spacing);
        weights[i] = is_sound(sections, i, spacing) / (1 + coarseness * coarseness * coarseness);
    }
    int first = too_near(sections, 1, spacing, round);
    int last = LAST - too_near(sections + LAST, -1, spacing, round);
    while (first < LAST / 3 && weights[first] == 0)
        first++;
    while (last > LAST - LAST / 3 && weights[last] == 0)
        last--;
    const dp_curve sure = {middles + first, last - first + 1};
    dp_curve_smooth(sure, weights + first);
    const double turn = dp_curve_mean_turn(sure);
    dp_point *head = carry_out(&shape->whole, middles + first, -1, turn),
             *tail = carry_out(&shape->whole, middles + last, 1, turn);
    dp_curve_space_evenly((dp_curve){head, (int)(tail - head) + 1}, line);
    return width;
}

/* How far ahead of a line's end the mask still has a pixel, which a ray may have passed by. */
static double last_pixel(const dp_mask *mask, dp_point end, dp_point ahead)
{
    enum { RANGE = 6 };
    double farthest = -1;
    for (int y = (int)end.y - RANGE; y <= (int)end.y + RANGE; y++) {
        for (int x = (int)end.x - RANGE; x <= (int)end.x + RANGE; x++) {
            dp_point way = dp_minus((dp_point){x + 0.5, y + 0.5}, end);
            if (pixel(mask, x - mask->x, y - mask->y) > 0 && fabs(dp_cross(ahead, way)) < 1.5)
                farthest = dp_fmax(farthest, dp_dot(ahead, way));
        }
    }
    return farthest;
}

/* By the cover summed across it. Unlike the distance between the edges, that is right on average
 * even where the shape is thinner than a pixel. */
static double fine_width(const dp_mask *mask, dp_point at, dp_point along)
{
    const double step = 0.5;
    section rough = cut(mask, at, along);
    dp_point right = dp_across(dp_unit(along));
    int steps = (int)((rough.width / 2 + 2) / step);
    double width = 0;
    for (int i = -steps; i <= steps; i++)
        width += step * cover(mask, dp_advance(rough.middle, right, i * step));
    return width;
}

/* No pixel's centre lies in the last of a sharp tip. So where the width falls steadily to about one
 * pixel, the tip is where it would reach none. */
static void sharpen(const dp_mask *mask, dp_point *end, int way, double spacing)
{
    enum { LONGEST = 48, WIDEST = 15, LEAST_TAPER = 5 };
    double n = 0, s = 0, w = 0, ss = 0, sw = 0, ww = 0, width = 0;
    for (int back = 1; back <= LONGEST && back < spacing * LAST / 3 && width < WIDEST; back++) {
        int i = (int)(back / spacing);
        dp_point side = dp_minus(end[way * (i + 1)], end[way * i]);
        width = fine_width(mask, dp_advance(end[way * i], side, back / spacing - i), side);
        n++, s += back, w += width, ss += back * back, sw += back * width, ww += width * width;
    }
    dp_point ahead = dp_unit(dp_minus(end[0], end[way]));
    double beyond = last_pixel(mask, *end, ahead);
    double slope = n > 3 ? (n * sw - s * w) / (n * ss - s * s) : 0;
    double at_end = (w - slope * s) / n, longer = width < WIDEST && beyond < 2 ? beyond + 0.3 : 0;
    bool steady = ww - at_end * w - slope * sw <= 0.7 * n; /* no more scatter than pixels make */
    if (slope * n >= LEAST_TAPER && steady) {
        double sureness = dp_between((1.6 + slope - (at_end - slope * beyond)) / 0.7, 0, 1);
        longer = dp_fmax(longer, sureness * at_end / slope);
    }
    *end = dp_advance(*end, ahead, dp_fmax(longer, 0));
}

static bool passes_near(const dp_point *line, dp_point place, double distance)
{
    for (int i = 0; i <= LAST; i++)
        if (dp_length(dp_minus(line[i], place)) < distance)
            return true;
    return false;
}

static bool doubles_back(const dp_point *line)
{
    for (int i = 1; i < LAST; i++)
        if (dp_dot(dp_minus(line[i], line[i - 1]), dp_minus(line[i + 1], line[i])) < 0)
            return true;
    return false;
}

/* The farthest that the line lies from the middle of a section towards its ends, in widths. A line
 * that a clump of legs has turned leaves by the body's side, and settles there. */
static double veer(const dp_slender *shape, const dp_point *line, double width)
{
    double spacing = spacing_of(line), most = 0;
    for (int i = 0; i <= LAST; i++) {
        int from_tip = dp_min(i, LAST - i);
        if (from_tip * spacing > width / 4 && from_tip < LAST / 8)
            most = dp_fmax(most, dp_length(dp_minus(cut_at(shape, line, i).middle, line[i])));
    }
    return most / (width + 6);
}

/* Returns how far the line veers; infinity if it is not sound. */
static double settle(const dp_slender *shape, dp_curve rough, int first_round, dp_point *line)
{
    double weights[DP_STATIONS], change = 1, width = 0;
    for (int i = 0; i <= LAST; i++)
        weights[i] = 0.1;
    dp_curve_space_evenly(rough, line);
    dp_curve_smooth((dp_curve){line, DP_STATIONS}, weights);
    for (int round = first_round, repeats = 0; round < MOST_ROUNDS; round++) {
        double before = spacing_of(line);
        width = refine(shape, line, round);
        change = fabs(spacing_of(line) / before - 1);
        if (round >= CAUTIOUS_ROUNDS && change < 0.001)
            break;
        /* A line that is still leaving a corner would be drawn back in once the caution ends. */
        if (round == CAUTIOUS_ROUNDS - 1 && change > 0.01 && repeats++ < CAUTIOUS_ROUNDS)
            round--;
    }
    double near = shape->is_line ? INFINITY : 0.55 * width + spacing_of(line);
    bool sound = change < 0.05 && !doubles_back(line) && passes_near(line, rough.points[0], near) &&
                 passes_near(line, rough.points[rough.count - 1], near);
    /* A thin line has no side to leave by, and a second try might follow a spur. */
    bool thin = LAST * spacing_of(line) > THIN * width;
    return !sound ? INFINITY : thin ? 0 : veer(shape, line, width);
}

/* Whether an end of `other` lies well ahead of the line's. A blunt end's corner lies beside it. */
static bool goes_further(const dp_point *other, const dp_point *line)
{
    double head = dp_dot(dp_minus(other[0], line[0]), dp_unit(dp_minus(line[0], line[1])));
    double tail =
        dp_dot(dp_minus(other[LAST], line[LAST]), dp_unit(dp_minus(line[LAST], line[LAST - 1])));
    return dp_fmax(head, tail) > 2 * spacing_of(line);
}

/* Caution can lose a flexed tail or a thick head. The second try keeps to the rough curve. A line
 * that leaves by the side is short, whereas an antenna can make a sound one seem to veer. */
bool dp_sections_fit(const dp_slender *shape, dp_curve rough, dp_point line[DP_STATIONS])
{
    const double slight = 0.07;
    dp_point other[DP_STATIONS] = {{0}};
    double veered = settle(shape, rough, 0, line);
    double second = veered > 0 ? settle(shape, rough, CAUTIOUS_ROUNDS, other) : INFINITY;
    bool straighter = second < veered && veered > slight;
    bool better = (straighter || (second < slight && goes_further(other, line))) &&
                  spacing_of(other) > spacing_of(line);
    if (better || veered == INFINITY) {
        memcpy(line, other, sizeof other);
        veered = second;
    }
    double spacing = spacing_of(line);
    sharpen(&shape->whole, line, 1, spacing);
    sharpen(&shape->whole, line + LAST, -1, spacing);
    return veered < INFINITY;
}

dp_survey dp_sections_survey(const dp_slender *shape, const dp_point line[DP_STATIONS])
{
    section sections[DP_STATIONS];
    cut_all(shape, line, sections);
    dp_survey found = {0};
    double spacing = spacing_of(line), gap = 0;
    for (int i = 1; i < LAST; i++) {
        bool off = sections[i].width == 0;
        gap = off ? gap + 1.0 / LAST : 0;
        found.swept += sections[i].width * spacing;
        found.thickest =
            dp_fmax(found.thickest, is_sound(sections, i, spacing) ? sections[i].width : 0);
        found.off_centre =
            dp_fmax(found.off_centre, dp_length(dp_minus(sections[i].middle, line[i])));
        found.outside += (double)off / LAST;
        found.widest_gap = dp_fmax(found.widest_gap, gap);
    }
    return found;
}
