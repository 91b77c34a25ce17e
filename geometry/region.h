/* Sets of pixels as horizontal runs, so that work on a shape costs its edge and not its area.
 * Results live in the pool, and are empty if it has failed. */
#ifndef DP_REGION_H
#define DP_REGION_H

#include <stdbool.h>

#include "geometry/mask.h"
#include "geometry/plane.h"
#include "geometry/pool.h"

typedef struct {
    int y, left, right; /* right is not included */
} dp_run;

/* Runs are in reading order, and no two in a row touch. */
typedef struct {
    dp_run *runs;
    int count, capacity;
} dp_region;

/* Adds a run that starts no earlier, in reading order, than the last one did. */
void dp_region_add(dp_pool *pool, dp_region *region, dp_run run);

dp_region dp_region_of_mask(dp_pool *pool, const dp_mask *mask);
dp_region dp_region_of_window(dp_pool *pool, dp_window window);

/* Sets the region's pixels in a mask whose window holds them all. */
void dp_region_paint(dp_region region, dp_mask *mask);

double dp_region_area(dp_region region);
dp_window dp_region_bounds(dp_region region);

dp_region dp_region_and(dp_pool *pool, dp_region a, dp_region b);
dp_region dp_region_or(dp_pool *pool, dp_region a, dp_region b);
dp_region dp_region_minus(dp_pool *pool, dp_region a, dp_region b);

typedef struct {
    dp_region *list;
    int count;
} dp_pieces;

typedef enum { DP_BY_SIDES, DP_BY_CORNERS } dp_joining;

/* Connected pieces, largest first, and equal ones in reading order. */
dp_pieces dp_region_pieces(dp_pool *pool, dp_region region, dp_joining joining);

#endif
