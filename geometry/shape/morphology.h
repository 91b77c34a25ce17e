/* Morphology with round brushes, on regions. */
#ifndef DP_MORPHOLOGY_H
#define DP_MORPHOLOGY_H

#include "geometry/shape/region.h"

/* The brush holds the pixels within radius + 1/2 of its centre. */
dp_region dp_erode(dp_pool *pool, dp_region region, int radius);
dp_region dp_dilate(dp_pool *pool, dp_region region, int radius);
dp_region dp_open(dp_pool *pool, dp_region region, int radius);

/* About the radius of the largest brush that fits inside. */
int dp_inner_radius(dp_pool *pool, dp_region region);

/* About how long a stretch of a region lies along the edge of one that holds it. */
double dp_contact(dp_pool *pool, dp_region region, dp_region holder);

/* Fills each hole of at most `largest` pixels. */
dp_region dp_fill_holes(dp_pool *pool, dp_region region, double largest);

dp_region dp_fill_hull(dp_pool *pool, dp_region region);

/* Each pixel becomes a square of `factor` pixels a side. */
dp_region dp_magnify(dp_pool *pool, dp_region region, int factor);

#endif
