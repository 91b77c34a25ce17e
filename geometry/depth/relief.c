#include "geometry/depth/relief.h"

#include "engine/base/exact.h"
#include "geometry/shape/plane.h"

enum { PER_SIDE = 6, PATCHES = 4 * PER_SIDE, FEWEST_PATCHES = 9 };

typedef struct {
    dp_point at;
    double inverse_depth;
} patch;

static double ground_at(const dp_relief *relief, dp_point point)
{
    return relief->inverse_depth + dp_dot(relief->slope, dp_minus(point, relief->origin));
}

/* Least squares; false for patches that lie nearly in a line. */
static bool fit_plane(const patch *patches, int count, dp_relief *out)
{
    *out = (dp_relief){.map = out->map};
    for (const patch *p = patches; p < patches + count; p++) {
        out->origin = dp_advance(out->origin, p->at, 1.0 / count);
        out->inverse_depth += p->inverse_depth / count;
    }
    dp_point with_x = {0}, with_y = {0}, with_depth = {0};
    for (const patch *p = patches; p < patches + count; p++) {
        dp_point offset = dp_minus(p->at, out->origin);
        with_x = dp_advance(with_x, offset, offset.x);
        with_y = dp_advance(with_y, offset, offset.y);
        with_depth = dp_advance(with_depth, offset, p->inverse_depth - out->inverse_depth);
    }
    double determinant = dp_cross(with_x, with_y), spread = with_x.x + with_y.y;
    if (determinant <= 1e-3 * spread * spread)
        return false;
    out->slope = (dp_point){dp_cross(with_depth, with_y) / determinant,
                            dp_cross(with_x, with_depth) / determinant};
    return true;
}

static int sample_ring(const dp_depth_map *map, dp_point low, dp_point high, patch *patches)
{
    double radius = dp_length(dp_minus(high, low)) / 40, margin = 2 * radius;
    double left = dp_fmax(low.x - margin, radius),
           right = dp_fmin(high.x + margin, map->width - radius);
    double top = dp_fmax(low.y - margin, radius),
           bottom = dp_fmin(high.y + margin, map->height - radius);
    const dp_point corners[] = {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
    int count = 0;
    for (int i = 0; i < PATCHES; i++) {
        dp_point from = corners[i / PER_SIDE], to = corners[(i / PER_SIDE + 1) % 4];
        dp_point at = dp_advance(from, dp_minus(to, from), (double)(i % PER_SIDE) / PER_SIDE);
        patches[count] = (patch){at, 1 / dp_depth_near(map, at, radius)};
        count += !isnan(patches[count].inverse_depth);
    }
    return count;
}

static double miss(const dp_relief *relief, const patch *p)
{
    return fabs(ground_at(relief, p->at) - p->inverse_depth);
}

/* A third of the patches are dropped, the worst first: they may show a ruler or the tray's rim. */
bool dp_relief_round(const dp_depth_map *map, dp_point low, dp_point high, dp_relief *out)
{
    *out = (dp_relief){.map = map};
    patch patches[PATCHES];
    int count = sample_ring(map, low, high, patches), kept = count - count / 3;
    if (count < FEWEST_PATCHES)
        return false;
    while (count > kept && fit_plane(patches, count, out)) {
        patch *worst = patches;
        for (patch *p = patches; p < patches + count; p++)
            worst = miss(out, p) > miss(out, worst) ? p : worst;
        *worst = patches[--count];
    }
    return fit_plane(patches, count, out);
}

double dp_rise_near(const dp_relief *relief, dp_point point, double radius)
{
    return 1 - dp_depth_near(relief->map, point, radius) * ground_at(relief, point);
}

double dp_depth_of_rise(const dp_relief *relief, dp_point point, double rise)
{
    return (1 - rise) / ground_at(relief, point);
}
