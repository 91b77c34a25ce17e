/* From the staircase round a mask to the curve that most likely made it. */
#ifndef DP_SMOOTH_H
#define DP_SMOOTH_H

#include "geometry/pool.h"
#include "geometry/shape/arc.h"
#include "geometry/shape/hull.h"

typedef enum { DP_ROUGHLY, DP_FINELY } dp_care;

/* Empty if the pool has failed. */
dp_polygon dp_smooth_edge(dp_pool *pool, dp_edge edge, dp_care care);

#endif
