/* Fitting a line or a circular arc to a stretch of a mask's edge. */
#ifndef DP_ARC_H
#define DP_ARC_H

#include <stdbool.h>

#include "geometry/shape/edge.h"

/* v = offset + slope u + bend (u^2 + v^2), with u along `axis` from `origin` and v across it.
 * A line is the arc without bend; any other's radius is about 1 / (2 bend). */
typedef struct {
    dp_point origin, axis;
    double offset, slope, bend;
    double misfit; /* mean squared distance by which it misses the cracks' spans */
} dp_arc;

dp_arc dp_arc_fit(const dp_crack *cracks, int count, bool straight);

typedef struct {
    dp_point point, direction;
} dp_ray;

/* Where the arc passes nearest a crack close to it, and which way it runs there. */
dp_ray dp_arc_passing(const dp_arc *arc, const dp_crack *crack);

#endif
