#include "geometry/shape/hull.h"

#include <stdlib.h>
#include <string.h>

static dp_point vertex(dp_polygon polygon, int i)
{
    return polygon.points[i % polygon.count];
}

double dp_polygon_area(dp_polygon polygon)
{
    double twice = 0;
    for (int i = 1; i + 1 < polygon.count; i++)
        twice += dp_cross(dp_minus(polygon.points[i], polygon.points[0]),
                          dp_minus(polygon.points[i + 1], polygon.points[0]));
    return fabs(twice) / 2;
}

double dp_polygon_perimeter(dp_polygon polygon)
{
    double length = 0;
    for (int i = 0; i < polygon.count; i++)
        length += dp_length(dp_minus(vertex(polygon, i + 1), polygon.points[i]));
    return length;
}

bool dp_convex_holds(dp_polygon convex, dp_point point)
{
    for (int i = 0; i < convex.count; i++)
        if (dp_cross(dp_minus(vertex(convex, i + 1), convex.points[i]),
                     dp_minus(point, convex.points[i])) < 0)
            return false;
    return true;
}

/* Points that tie are identical, so their order cannot matter. */
static int in_reading_order(const void *first, const void *second)
{
    const dp_point *a = first, *b = second;
    return a->y != b->y ? (a->y > b->y) - (a->y < b->y) : (a->x > b->x) - (a->x < b->x);
}

/* Drops from the chain's end, down to `keep` points, those that `next` shows not to be convex.
 * A turn within rounding error is none: the calipers need every edge's direction to be sound. */
static void extend_chain(dp_polygon *chain, int keep, dp_point next)
{
    for (; chain->count > keep; chain->count--) {
        dp_point before = chain->points[chain->count - 2], last = chain->points[chain->count - 1];
        if (dp_cross(dp_minus(last, before), dp_minus(next, before)) > 1e-7)
            break;
    }
    chain->points[chain->count++] = next;
}

dp_polygon dp_convex_hull(dp_pool *pool, dp_polygon polygon)
{
    size_t count = (size_t)polygon.count;
    dp_point *sorted = dp_pool_take(pool, 3 * count, sizeof *sorted);
    if (!sorted || count == 0)
        return (dp_polygon){0};
    memcpy(sorted, polygon.points, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, in_reading_order);

    dp_polygon hull = {sorted + count, 0};
    for (int i = 0; i < polygon.count; i++)
        extend_chain(&hull, 1, sorted[i]);
    for (int i = polygon.count - 2, right_side = hull.count; i >= 0; i--)
        extend_chain(&hull, right_side, sorted[i]);
    hull.count = dp_max(hull.count - 1, 1);
    return hull;
}

/* Moves a caliper on round the hull to the vertex farthest in `direction`, and says how far. */
static double advance(dp_polygon hull, int *caliper, dp_point direction)
{
    while (dp_dot(vertex(hull, *caliper + 1), direction) >
           dp_dot(vertex(hull, *caliper), direction))
        ++*caliper;
    return dp_dot(vertex(hull, *caliper), direction);
}

/* The enclosing rectangle that lies along each edge, by rotating calipers. */
static void rectangles_on_edges(dp_polygon hull, dp_rectangle *out)
{
    for (int i = 0, front = 0, side = 0, back = 0; i < hull.count; i++) {
        dp_point along = dp_unit(dp_minus(vertex(hull, i + 1), hull.points[i]));
        dp_point across = dp_across(along);
        front = dp_max(front, i + 1);
        double ahead = advance(hull, &front, along);
        side = dp_max(side, front);
        double far = advance(hull, &side, across);
        back = dp_max(back, side);
        double behind = -advance(hull, &back, dp_across(across));
        double near = dp_dot(hull.points[i], across);

        dp_point centre = dp_advance((dp_point){0, 0}, along, (ahead + behind) / 2);
        centre = dp_advance(centre, across, (far + near) / 2);
        out[i] = ahead - behind >= far - near
                     ? (dp_rectangle){centre, along, ahead - behind, far - near}
                     : (dp_rectangle){centre, across, far - near, ahead - behind};
    }
}

dp_rectangle dp_smallest_rectangle(dp_pool *pool, dp_polygon hull)
{
    dp_rectangle *candidates = dp_pool_take(pool, (size_t)hull.count, sizeof *candidates);
    if (!candidates || hull.count == 0)
        return (dp_rectangle){.axis = {1, 0}};
    rectangles_on_edges(hull, candidates);
    dp_rectangle best = candidates[0];
    for (int i = 1; i < hull.count; i++)
        if (candidates[i].length * candidates[i].width < best.length * best.width)
            best = candidates[i];

    /* Rectangles of quite different shape can tie, and pixel noise must not pick among them. */
    const double side_noise = 0.1;
    double tie = (best.length + side_noise) * (best.width + side_noise);
    for (int i = 0; i < hull.count; i++)
        if (candidates[i].length * candidates[i].width <= tie && candidates[i].width < best.width)
            best = candidates[i];
    return best;
}
