/* The one head-to-tail path through a shape's skeleton. */
#ifndef DP_SKELETON_H
#define DP_SKELETON_H

#include "geometry/centreline/curve.h"
#include "geometry/shape/region.h"

/* Rough, and short of both tips. Empty if nothing survives thinning, or the pool has failed.
 * Gaps narrower than a sixth of the shape's usual thickness may be overlooked.
 * In a line, an end that turns aside at a fork is a spur; in a body, it is a flexed tail. */
dp_curve dp_skeleton_path(dp_pool *pool, dp_region shape, double thickness, bool is_line);

#endif
