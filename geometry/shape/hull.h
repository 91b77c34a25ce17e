/* Polygons: area, convex hull and smallest enclosing rectangle. */
#ifndef DP_HULL_H
#define DP_HULL_H

#include "geometry/pool.h"
#include "geometry/shape/plane.h"

typedef struct {
    dp_point *points; /* the last joins the first */
    int count;
} dp_polygon;

typedef struct {
    dp_point centre, axis; /* the axis is a unit vector along the length */
    double length, width;
} dp_rectangle;

double dp_polygon_area(dp_polygon polygon);
double dp_polygon_perimeter(dp_polygon polygon);

/* For a clockwise polygon. */
bool dp_convex_holds(dp_polygon convex, dp_point point);

/* Clockwise. Empty if the pool has failed. */
dp_polygon dp_convex_hull(dp_pool *pool, dp_polygon polygon);

/* Of the rectangles whose areas are too close to the least to tell apart, the narrowest. */
dp_rectangle dp_smallest_rectangle(dp_pool *pool, dp_polygon hull);

#endif
