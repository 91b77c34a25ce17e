/* Depth maps, and the camera that turns a pixel and its depth into a place. */
#ifndef DP_DEPTH_H
#define DP_DEPTH_H

#include <stdbool.h>

#include "engine/base/status.h"
#include "geometry/image.h"
#include "geometry/shape/outline.h"

/* Distances along the camera's axis, one for each pixel of the upright photo, in the file's unit.
 */
typedef struct {
    int width, height;
    float *values; /* 0 where there is no reading */
} dp_depth_map;

/* The samples of a 16-bit grey PNG, as they are. dp_depth_map_load also knows holes and .npy. */
dp_status dp_depth_map_load_png(const char *path, dp_depth_map *out, dp_error *err);
bool dp_is_depth_png(const char *path); /* by its header */
void dp_depth_map_free(dp_depth_map *map);

/* Fails unless the two have one size. */
dp_status dp_depth_map_suits(const dp_depth_map *map, const dp_image *photo, dp_error *err);

/* The median of the readings within `radius` pixels; NaN if there are too few. */
double dp_depth_near(const dp_depth_map *map, dp_point point, double radius);

/* The colour camera, as OpenCV and RealSense describe it: (0, 0) is the first pixel's centre. */
typedef struct {
    int width, height;
    double fx, fy, cx, cy;
    double distortion[5]; /* Brown and Conrady's k1, k2, p1, p2, k3 */
} dp_intrinsics;

/* Reads JSON; docs/morph.md lists the spellings. */
dp_status dp_intrinsics_load(const char *path, dp_intrinsics *out, dp_error *err);

/* The distance between what is seen at two points and depths, in the unit of the depths. */
double dp_distance_in_space(const dp_intrinsics *camera, dp_point a, double depth_a, dp_point b,
                            double depth_b);

#endif
