/* How far things in a depth map stand out from the flat ground that they lie on. */
#ifndef DP_RELIEF_H
#define DP_RELIEF_H

#include <stdbool.h>

#include "geometry/depth/depth.h"

/* Over a plane, tilted or not, the inverse of depth is linear in the pixel. */
typedef struct {
    const dp_depth_map *map;
    dp_point origin, slope;
    double inverse_depth; /* at the origin */
} dp_relief;

/* Finds the ground round a box; false if too little of it has readings. */
bool dp_relief_round(const dp_depth_map *map, dp_point low, dp_point high, dp_relief *out);

/* A rise is a height above the ground as a share of the camera's, so it has no unit. This one is
 * the median within `radius` pixels; NaN in a hole. */
double dp_rise_near(const dp_relief *relief, dp_point point, double radius);

/* The depth of what is seen at the point, if it has that rise. */
double dp_depth_of_rise(const dp_relief *relief, dp_point point, double rise);

#endif
