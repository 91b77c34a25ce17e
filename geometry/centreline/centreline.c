#include "geometry/centreline/centreline.h"

#include <string.h>

#include "engine/base/exact.h"
#include "geometry/centreline/sections.h"
#include "geometry/centreline/skeleton.h"
#include "geometry/shape/morphology.h"

enum { LAST = DP_STATIONS - 1, MOST_PIECES = 12 };

static const double LINE_SLENDERNESS = 16; /* length over thickness, which no shrimp reaches */

/* Shares of the shape's area. */
static const double LEAST_PIECE = 0.02, MOST_HOLES = 0.1, LEAST_SWEPT = 0.8;

/* Shares of the line's length. */
static const double WIDEST_GAP = 0.12, MOST_THICKNESS = 0.45, MOST_OFF_CENTRE = 0.08,
                    MOST_OUTSIDE = 0.2;

/* The line along one piece of the shape, or along several that were joined. */
typedef struct {
    dp_point points[DP_STATIONS];
    double area;
    bool clear;
} stretch;

static double length_of(dp_point *points)
{
    return dp_curve_length((dp_curve){points, DP_STATIONS});
}

static void reverse(dp_point *points)
{
    for (int i = 0; i < DP_STATIONS / 2; i++) {
        dp_point other = points[LAST - i];
        points[LAST - i] = points[i];
        points[i] = other;
    }
}

/* How far a piece's first point lies from a line's last; infinite unless it carries the line on. A
 * speck far ahead does not, nor does what lies beside the line. */
static double gap_between(const dp_point *line, dp_point *piece)
{
    const double cos_45 = 0.7;
    dp_point tip = line[LAST], behind = line[LAST - 3];
    double gap = dp_length(dp_minus(piece[0], tip));
    bool ahead =
        dp_dot(dp_unit(dp_minus(tip, behind)), dp_unit(dp_minus(piece[3], behind))) > cos_45;
    bool onward = dp_dot(dp_minus(tip, behind), dp_minus(piece[LAST / 4], piece[0])) > 0;
    return ahead && onward && gap < 2 * length_of(piece) ? gap : INFINITY;
}

/* Joins to the first line the nearest of the others that carries it on, and returns its index; 0
 * if there is none. */
static int bridge_a_gap(const dp_slender *shape, stretch *lines, int count)
{
    dp_point joined[2 * DP_STATIONS];
    double least = INFINITY;
    int nearest = 0;
    for (int i = 1; i < count; i++) {
        for (int turn = 0; turn < 4; turn++) { /* each end with each */
            reverse(lines[turn % 2 ? i : 0].points);
            double gap = gap_between(lines->points, lines[i].points);
            if (gap < least) {
                least = gap, nearest = i;
                memcpy(joined, lines->points, sizeof lines->points);
                memcpy(joined + DP_STATIONS, lines[i].points, sizeof lines->points);
            }
        }
    }
    if (nearest)
        lines->clear = dp_sections_fit(shape, (dp_curve){joined, DP_COUNT(joined)}, lines->points);
    return nearest;
}

static const char *doubt_about(const dp_slender *shape, double unjoined, const dp_centreline *line)
{
    dp_survey found = dp_sections_survey(shape, line->points);
    if (dp_fmax(found.widest_gap, unjoined) > WIDEST_GAP)
        return "the centreline has a wide gap";
    if (fabs(found.swept / (double)dp_mask_area(&shape->trunk) - 1) > 1 - LEAST_SWEPT)
        return "branched or broken, so the centreline misses a part";
    if (found.thickest > MOST_THICKNESS * line->length ||
        found.off_centre > MOST_OFF_CENTRE * line->length)
        return "too stout or tightly curled for a sure centreline";
    return NULL;
}

/* Gives each piece a line, joins those that it can to the largest, and judges the result. */
static void trace_pieces(dp_pool *pool, const dp_slender *shape, dp_region core, double thickness,
                         dp_centreline *out)
{
    dp_pieces pieces = dp_region_pieces(pool, core, DP_BY_CORNERS);
    pieces = dp_pieces_over(pieces, LEAST_PIECE * dp_region_area(core));
    stretch lines[MOST_PIECES];
    int count = 0;
    for (int i = 0; i < dp_min(pieces.count, MOST_PIECES); i++) {
        dp_curve rough = dp_skeleton_path(pool, pieces.list[i], thickness, shape->is_line);
        if (rough.count > 1) {
            lines[count].clear = dp_sections_fit(shape, rough, lines[count].points);
            lines[count++].area = dp_region_area(pieces.list[i]);
        }
    }
    if (count == 0)
        return;
    for (int joined; (joined = bridge_a_gap(shape, lines, count));) {
        lines->area += lines[joined].area;
        lines[joined] = lines[--count];
    }
    double unjoined = 1 - lines->area / dp_region_area(core);
    dp_curve_space_evenly((dp_curve){lines->points, DP_STATIONS}, out->points);
    out->length = length_of(out->points);
    out->doubt = lines->clear ? doubt_about(shape, unjoined, out) : "no one clear centreline";
}

static double thickness_of(dp_pool *pool, dp_region region)
{
    return 2 * dp_region_area(region) / dp_fmax(dp_contact(pool, region, region), 1);
}

static void trace(dp_pool *pool, dp_region all, dp_centreline *out)
{
    /* The erosion takes off legs and antennae, and widens the gap in a tight curl. Their edges make
     * the body seem thinner, so its thickness is taken again without the finest. */
    double area = dp_region_area(all), thickness = thickness_of(pool, all);
    int brush = (int)(thickness / 8);
    if (brush > 0) {
        thickness = dp_fmax(thickness, thickness_of(pool, dp_erode(pool, all, brush)) + 2 * brush);
        brush = (int)(thickness / 8);
    }
    dp_region holed = dp_erode(pool, all, brush), core = dp_fill_holes(pool, holed, area);
    bool looped = dp_region_area(core) - dp_region_area(holed) > MOST_HOLES * area;
    core = looped ? holed : core;
    dp_region trunk = dp_dilate(pool, core, brush);
    dp_slender shape = {.is_line = area > LINE_SLENDERNESS * thickness * thickness};
    pool->failed |= dp_region_to_mask(trunk, &shape.trunk, NULL) != DP_OK ||
                    dp_region_to_mask(dp_region_or(pool, all, trunk), &shape.whole, NULL) != DP_OK;
    if (!pool->failed)
        trace_pieces(pool, &shape, core, thickness, out);
    if (looped)
        out->doubt = "curled into a loop";
    dp_mask_free(&shape.trunk);
    dp_mask_free(&shape.whole);
}

dp_status dp_centreline_trace(const dp_mask *shape, dp_centreline *out, dp_error *err)
{
    dp_pool pool = {0};
    *out = (dp_centreline){.doubt = "no centreline found"};
    dp_region all = dp_region_of_mask(&pool, shape);
    if (all.count)
        trace(&pool, all, out);
    return dp_pool_close(&pool, err);
}

bool dp_centreline_agrees(const dp_centreline *line, const dp_mask *body)
{
    dp_survey found = dp_sections_survey(&(dp_slender){*body, *body, false}, line->points);
    return found.outside <= MOST_OUTSIDE && found.swept >= LEAST_SWEPT * (double)dp_mask_area(body);
}
