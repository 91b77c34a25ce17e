#include "geometry/threshold/form.h"

#include "engine/base/exact.h"
#include "geometry/shape/hull.h"
#include "geometry/shape/morphology.h"
#include "geometry/shape/smooth.h"

static dp_point vertex(dp_polygon polygon, int i)
{
    return polygon.points[(i % polygon.count + polygon.count) % polygon.count];
}

/* How far the polygon strays from the straight line between two of its vertices. */
static double bulge(dp_polygon polygon, int first, int last)
{
    dp_point start = vertex(polygon, first),
             along = dp_unit(dp_minus(vertex(polygon, last), start));
    double most = 0;
    for (int i = dp_min(first, last); i < dp_max(first, last); i++)
        most = dp_fmax(most, fabs(dp_cross(along, dp_minus(vertex(polygon, i), start))));
    return most;
}

/* How far the hull bulges from the four-sided figure between its corner-most points. For the round
 * end of a capsule or an ellipse, that is 0.146 of the width. */
static double bulge_from_box(dp_polygon hull, dp_rectangle box)
{
    int corners[4] = {0};
    dp_point outward = dp_advance(box.axis, dp_across(box.axis), 1);
    for (int k = 0; k < 4; k++, outward = dp_across(outward))
        for (int i = 0; i < hull.count; i++)
            if (dp_dot(hull.points[i], outward) > dp_dot(hull.points[corners[k]], outward))
                corners[k] = i;
    double most = 0;
    for (int k = 0; k < 4; k++) {
        int first = corners[k], last = corners[(k + 1) % 4];
        most = dp_fmax(most, bulge(hull, first, last < first ? last + hull.count : last));
    }
    return most;
}

static dp_polygon evenly_spaced(dp_pool *pool, dp_polygon polygon, double spacing)
{
    int most = (int)(dp_polygon_perimeter(polygon) / spacing) + 1;
    dp_polygon even = {dp_pool_take(pool, (size_t)most, sizeof(dp_point)), 0};
    double due = 0;
    for (int i = 0; even.points && i < polygon.count; i++) {
        dp_point side = dp_minus(vertex(polygon, i + 1), polygon.points[i]);
        double length = dp_length(side);
        while (due < length && even.count < most) {
            even.points[even.count++] = dp_advance(polygon.points[i], side, due / length);
            due += spacing;
        }
        due -= length;
    }
    return even;
}

/* A corner is looked for in steps of a tenth of the inner radius. */
enum { STEPS = 10, ROUNDING = 2, SHORT_ARM = 3, FAIR_ARMS = 12, LONG_ARMS = 28, RULED = 80 };

/* How many steps the edge runs straight from a vertex, forwards or backwards. */
static int straight_steps(dp_polygon edge, int from, int way, double tolerance)
{
    int steps = 1;
    while (steps < LONG_ARMS && bulge(edge, from, from + way * (steps + 1)) < tolerance)
        steps++;
    return steps;
}

static bool turns_square(dp_polygon edge, int at, int back, int ahead, double most_cosine)
{
    int start = at - ROUNDING, end = at + ROUNDING;
    dp_point in = dp_unit(dp_minus(vertex(edge, start), vertex(edge, start - back)));
    dp_point out = dp_unit(dp_minus(vertex(edge, end + ahead), vertex(edge, end)));
    return dp_cross(in, out) > 0 && fabs(dp_dot(in, out)) < most_cosine;
}

static bool has_ruled_side(dp_polygon edge, double tolerance)
{
    for (int at = 0; at < edge.count; at += SHORT_ARM)
        if (bulge(edge, at, at + RULED) < tolerance)
            return true;
    return false;
}

/* A tail may have two square corners, so it takes three; one between long arms counts twice. A
 * slender body may be blunt at both ends, so there it also takes a long straight side. */
static bool has_square_corners(dp_pool *pool, dp_polygon outline, int radius, dp_build build)
{
    if (radius < 8) /* a round end this small looks the same */
        return false;
    dp_polygon edge = evenly_spaced(pool, outline, (double)radius / STEPS);
    double tolerance = 0.3 + 0.01 * radius;
    int count = 0;
    for (int at = 0; at < edge.count; at++) {
        if (!turns_square(edge, at, SHORT_ARM, SHORT_ARM, 0.3))
            continue;
        int back = straight_steps(edge, at - ROUNDING, -1, tolerance);
        int ahead = straight_steps(edge, at + ROUNDING, 1, tolerance);
        if (dp_min(back, ahead) < SHORT_ARM || !turns_square(edge, at, back, ahead, 0.15))
            continue;
        if (back + ahead >= (radius < 30 ? LONG_ARMS : FAIR_ARMS)) { /* few pixels prove less */
            count += 1 + (back + ahead >= LONG_ARMS);
            at += 2 * ROUNDING + SHORT_ARM - 1;
        }
    }
    return count >= 3 && (build != DP_SLENDER || has_ruled_side(edge, tolerance));
}

static dp_form describe(dp_pool *pool, dp_polygon outline, double area, int radius, dp_build build)
{
    dp_polygon hull = dp_convex_hull(pool, outline);
    dp_rectangle box = dp_smallest_rectangle(pool, hull);
    dp_form form = {.area = area, .length = box.length, .width = box.width, .radius = radius};
    double hull_area = dp_polygon_area(hull);
    if (hull_area < 1)
        return form;
    form.solidity = area / hull_area;
    form.raggedness = dp_polygon_perimeter(outline) / dp_polygon_perimeter(hull);
    form.fill = hull_area / (box.length * box.width);
    form.boxy =
        form.solidity > 0.7 && form.fill > 0.85 && bulge_from_box(hull, box) < 0.095 * box.width;
    form.round = form.solidity > 0.9 && box.length < 1.2 * box.width;
    form.cornered = has_square_corners(pool, outline, radius, build);
    return form;
}

dp_form dp_form_of(dp_pool *pool, dp_region region, dp_build build)
{
    dp_polygon outline = dp_smooth_edge(pool, dp_edge_of(pool, region), DP_ROUGHLY);
    return describe(pool, outline, dp_region_area(region), dp_inner_radius(pool, region), build);
}
