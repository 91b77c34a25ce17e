/* Sets of pixels as horizontal runs, so that work on a shape costs its edge and not its area.
 * Results live in the pool, and are empty if it has failed. */
#ifndef DP_REGION_H
#define DP_REGION_H

#include <stdbool.h>

#include "geometry/pool.h"
#include "geometry/shape/mask.h"
#include "geometry/shape/plane.h"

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

/* Adds the pixels that are not zero in a row of bytes that starts at (left, y). */
void dp_region_add_row(dp_pool *pool, dp_region *region, const uint8_t *row, int width, int left,
                       int y);

dp_region dp_region_of_mask(dp_pool *pool, const dp_mask *mask);
dp_region dp_region_of_window(dp_pool *pool, dp_window window);

/* A mask whose window is the region's bounds. */
dp_status dp_region_to_mask(dp_region region, dp_mask *out, dp_error *err);

bool dp_region_holds(dp_region region, int x, int y);
double dp_region_area(dp_region region);
dp_window dp_region_bounds(dp_region region);

dp_region dp_region_and(dp_pool *pool, dp_region a, dp_region b);
dp_region dp_region_or(dp_pool *pool, dp_region a, dp_region b);
dp_region dp_region_minus(dp_pool *pool, dp_region a, dp_region b);

/* The area that both cover. */
double dp_region_shared(dp_region a, dp_region b);

typedef struct {
    dp_region *list;
    int count;
} dp_pieces;

typedef enum { DP_BY_SIDES, DP_BY_CORNERS } dp_joining;

/* Connected pieces, largest first, and equal ones in reading order. */
dp_pieces dp_region_pieces(dp_pool *pool, dp_region region, dp_joining joining);
dp_region dp_pieces_join(dp_pool *pool, dp_pieces pieces);

/* Joins those that share a pixel with `other`, and leaves the list in disorder. */
dp_region dp_pieces_meeting(dp_pool *pool, dp_pieces pieces, dp_region other);

/* The leading pieces that have at least this area. */
dp_pieces dp_pieces_over(dp_pieces pieces, double area);

#endif
