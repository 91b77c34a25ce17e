/* The staircase of pixel sides round a region. */
#ifndef DP_EDGE_H
#define DP_EDGE_H

#include "geometry/shape/region.h"

/* The side that an inside pixel shares with an outside one. The true edge passes somewhere
 * between the two pixels' centres. */
typedef struct {
    dp_point middle;
    dp_point inward; /* a unit vector along one axis */
} dp_crack;

typedef struct {
    dp_crack *cracks; /* a closed loop, clockwise */
    int count;
} dp_edge;

/* The outer edge of the piece that holds the first run; pixels that touch at a corner are
 * joined. Empty if the pool has failed. */
dp_edge dp_edge_of(dp_pool *pool, dp_region region);

#endif
