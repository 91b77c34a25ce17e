/* From the staircase round a mask to the curve that most likely made it. */
#ifndef DP_SMOOTH_H
#define DP_SMOOTH_H

#include "geometry/arc.h"
#include "geometry/hull.h"
#include "geometry/pool.h"

typedef enum { DP_ROUGHLY, DP_FINELY } dp_care;

/* Empty if the pool has failed. */
dp_polygon dp_smooth_edge(dp_pool *pool, dp_edge edge, dp_care care);

#endif
