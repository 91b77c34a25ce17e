#include "geometry/shape/edge.h"

/* Starts on top of the first pixel, and counts the cracks or lists them. */
static int walk_round(dp_region region, dp_crack *cracks)
{
    int first_x = region.runs[0].left, first_y = region.runs[0].y;
    int x = first_x, y = first_y, dx = 1, dy = 0, count = 0;
    do {
        int out_x = dy, out_y = -dx;
        if (cracks)
            cracks[count] = (dp_crack){{x + 0.5 + 0.5 * out_x, y + 0.5 + 0.5 * out_y}, {-dy, dx}};
        count++;
        if (dp_region_holds(region, x + dx + out_x, y + dy + out_y)) {
            x += dx + out_x, y += dy + out_y;
            dx = out_x, dy = out_y;
        } else if (dp_region_holds(region, x + dx, y + dy)) {
            x += dx, y += dy;
        } else {
            dx = -out_x, dy = -out_y;
        }
    } while (x != first_x || y != first_y || dx != 1);
    return count;
}

dp_edge dp_edge_of(dp_pool *pool, dp_region region)
{
    int count = region.count ? walk_round(region, NULL) : 0;
    dp_crack *cracks = dp_pool_take(pool, (size_t)count, sizeof *cracks);
    return cracks && count ? (dp_edge){cracks, walk_round(region, cracks)} : (dp_edge){0};
}
