#include "geometry/shape/outline.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "geometry/shape/hull.h"
#include "geometry/shape/region.h"
#include "geometry/shape/smooth.h"

static dp_polygon staircase(dp_pool *pool, dp_edge edge)
{
    dp_point *points = dp_pool_take(pool, (size_t)edge.count, sizeof *points);
    for (int i = 0; points && i < edge.count; i++)
        points[i] = edge.cracks[i].middle;
    return (dp_polygon){points, points ? edge.count : 0};
}

static void trace(dp_pool *pool, const dp_mask *mask, bool smooth, dp_outline *out)
{
    dp_region all = dp_region_of_mask(pool, mask);
    dp_pieces pieces = dp_region_pieces(pool, all, DP_BY_CORNERS);
    if (pieces.count == 0)
        return;
    dp_edge edge = dp_edge_of(pool, pieces.list[0]);
    dp_polygon curve = smooth ? dp_smooth_edge(pool, edge, DP_FINELY) : staircase(pool, edge);
    dp_point *points = curve.count ? malloc((size_t)curve.count * sizeof *points) : NULL;
    if (!points) {
        pool->failed = true;
        return;
    }
    memcpy(points, curve.points, (size_t)curve.count * sizeof *points);
    double area = dp_region_area(all);
    *out = (dp_outline){points, curve.count, (area - dp_region_area(pieces.list[0])) / area};
}

dp_status dp_outline_trace(const dp_mask *mask, dp_outline *out, dp_error *err)
{
    *out = (dp_outline){0};
    dp_pool pool = {0};
    trace(&pool, mask, true, out);
    return dp_pool_close(&pool, err);
}

dp_status dp_outline_sketch(const dp_mask *mask, dp_outline *out, dp_error *err)
{
    *out = (dp_outline){0};
    dp_pool pool = {0};
    trace(&pool, mask, false, out);
    return dp_pool_close(&pool, err);
}

void dp_outline_free(dp_outline *outline)
{
    free(outline->points);
    *outline = (dp_outline){0};
}

dp_status dp_outline_measure(const dp_outline *outline, dp_features *out, dp_error *err)
{
    dp_pool pool = {0};
    dp_polygon polygon = {outline->points, outline->count};
    dp_rectangle rectangle = dp_smallest_rectangle(&pool, dp_convex_hull(&pool, polygon));
    double area = dp_polygon_area(polygon), perimeter = dp_polygon_perimeter(polygon);
    *out = (dp_features){
        .area = area,
        .perimeter = perimeter,
        .length = rectangle.length,
        .width = rectangle.width,
        .aspect = rectangle.width > 1e-9 ? rectangle.length / rectangle.width : NAN,
        .compactness = perimeter > 0 ? 4 * DP_PI * area / (perimeter * perimeter) : NAN,
        .diameter = sqrt(4 * area / DP_PI),
    };
    return dp_pool_close(&pool, err);
}

bool dp_outline_holds(const dp_outline *outline, dp_point point)
{
    bool inside = false;
    for (int i = 0; i < outline->count; i++) {
        dp_point a = outline->points[i], b = outline->points[(i + 1) % outline->count];
        if ((a.y > point.y) != (b.y > point.y))
            inside ^= point.x < a.x + (point.y - a.y) * (b.x - a.x) / (b.y - a.y);
    }
    return inside;
}
