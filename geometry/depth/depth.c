#include "geometry/depth/depth.h"

#include <stdlib.h>

#include "engine/base/fail.h"
#include "engine/base/median.h"
#include "geometry/shape/plane.h"

void dp_depth_map_free(dp_depth_map *map)
{
    free(map->values);
    *map = (dp_depth_map){0};
}

dp_status dp_depth_map_suits(const dp_depth_map *map, const dp_image *photo, dp_error *err)
{
    if (map->width == photo->width && map->height == photo->height)
        return DP_OK;
    return dp_fail(err, DP_BAD_DATA,
                   "the depth map is %dx%d, but the photo is %dx%d; align it to the colour camera",
                   map->width, map->height, photo->width, photo->height);
}

/* A fixed grid of samples, so that the cost does not grow with the photo. */
double dp_depth_near(const dp_depth_map *map, dp_point point, double radius)
{
    enum { REACH = 4, SIDE = 2 * REACH + 1, FEWEST = 8 };
    double readings[SIDE * SIDE];
    int count = 0;
    for (int row = -REACH; row <= REACH; row++)
        for (int column = -REACH; column <= REACH; column++) {
            dp_point at = dp_advance(point, (dp_point){column, row}, radius / REACH);
            if (row * row + column * column > REACH * REACH ||
                !(at.x >= 0 && at.x < map->width && at.y >= 0 && at.y < map->height))
                continue;
            readings[count] = map->values[(size_t)at.y * map->width + (size_t)at.x];
            count += readings[count] > 0;
        }
    return count < FEWEST ? NAN : dp_median(readings, count);
}

/* Where the point's ray is at a depth of 1. The lens's formula is inverted by iteration. */
static dp_point ray_through(const dp_intrinsics *camera, dp_point point)
{
    enum { ROUNDS = 12 };
    const double *k = camera->distortion;
    dp_point seen = {(point.x - 0.5 - camera->cx) / camera->fx,
                     (point.y - 0.5 - camera->cy) / camera->fy};
    dp_point ray = seen;
    for (int i = 0; i < ROUNDS; i++) {
        double square = dp_dot(ray, ray), cross = 2 * ray.x * ray.y;
        double swell = 1 + square * (k[0] + square * (k[1] + square * k[4]));
        ray = (dp_point){(seen.x - k[2] * cross - k[3] * (square + 2 * ray.x * ray.x)) / swell,
                         (seen.y - k[3] * cross - k[2] * (square + 2 * ray.y * ray.y)) / swell};
    }
    return ray;
}

double dp_distance_in_space(const dp_intrinsics *camera, dp_point a, double depth_a, dp_point b,
                            double depth_b)
{
    dp_point from = dp_advance((dp_point){0}, ray_through(camera, a), depth_a);
    dp_point across = dp_advance(from, ray_through(camera, b), -depth_b);
    return sqrt(dp_dot(across, across) + (depth_a - depth_b) * (depth_a - depth_b));
}
