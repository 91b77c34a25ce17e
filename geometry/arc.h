/* Fitting a line or a circular arc to a stretch of a mask's edge. */
#ifndef DP_ARC_H
#define DP_ARC_H

#include <stdbool.h>

#include "geometry/plane.h"

/* The side that an inside pixel shares with an outside one. The true edge passes somewhere
 * between the two pixels' centres. */
typedef struct {
    dp_point middle;
    dp_point inward; /* a unit vector along one axis */
} dp_crack;

/* v = offset + slope u + bend (u^2 + v^2), with u along `axis` from `origin` and v across it.
 * A line is the arc without bend; any other's radius is about 1 / (2 bend). */
typedef struct {
    dp_point origin, axis;
    double offset, slope, bend;
    double misfit; /* mean squared distance by which it misses the cracks' spans */
} dp_arc;

dp_arc dp_arc_fit(const dp_crack *cracks, int count, bool straight);

/* The place on the arc nearest a point close to it, and the arc's direction there. */
dp_point dp_arc_nearest(const dp_arc *arc, dp_point point, dp_point *direction);

#endif
