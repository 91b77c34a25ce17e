#include "geometry/outline.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "geometry/hull.h"
#include "geometry/region.h"
#include "geometry/smooth.h"

static bool is_inside(const dp_mask *mask, int x, int y)
{
    return x >= 0 && y >= 0 && x < mask->width && y < mask->height &&
           mask->pixels[(size_t)y * (size_t)mask->width + (size_t)x];
}

/* Walks clockwise from the top of a piece's first pixel, and counts the cracks or lists them.
 * Pixels that touch at a corner are joined. */
static int walk_round(const dp_mask *mask, int first_x, int first_y, dp_crack *cracks)
{
    int x = first_x, y = first_y, dx = 1, dy = 0, count = 0;
    do {
        int out_x = dy, out_y = -dx;
        if (cracks)
            cracks[count] = (dp_crack){{x + 0.5 + 0.5 * out_x, y + 0.5 + 0.5 * out_y}, {-dy, dx}};
        count++;
        if (is_inside(mask, x + dx + out_x, y + dy + out_y)) {
            x += dx + out_x, y += dy + out_y;
            dx = out_x, dy = out_y;
        } else if (is_inside(mask, x + dx, y + dy)) {
            x += dx, y += dy;
        } else {
            dx = -out_x, dy = -out_y;
        }
    } while (x != first_x || y != first_y || dx != 1);
    return count;
}

static void trace(dp_pool *pool, const dp_mask *mask, dp_outline *out)
{
    dp_region all = dp_region_of_mask(pool, mask);
    dp_pieces pieces = dp_region_pieces(pool, all, DP_BY_CORNERS);
    if (pieces.count == 0)
        return;
    dp_run first = pieces.list[0].runs[0];
    int x = first.left - mask->x, y = first.y - mask->y, count = walk_round(mask, x, y, NULL);
    dp_crack *cracks = dp_pool_take(pool, (size_t)count, sizeof *cracks);
    if (!cracks)
        return;
    walk_round(mask, x, y, cracks);

    dp_polygon curve = dp_smooth_edge(pool, cracks, count);
    dp_point *points = curve.count ? malloc((size_t)curve.count * sizeof *points) : NULL;
    if (!points) {
        pool->failed = true;
        return;
    }
    for (int i = 0; i < curve.count; i++)
        points[i] = (dp_point){curve.points[i].x + mask->x, curve.points[i].y + mask->y};
    double area = dp_region_area(all);
    *out = (dp_outline){points, curve.count, (area - dp_region_area(pieces.list[0])) / area};
}

dp_status dp_outline_trace(const dp_mask *mask, dp_outline *out, dp_error *err)
{
    *out = (dp_outline){0};
    dp_pool pool = {0};
    trace(&pool, mask, out);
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
