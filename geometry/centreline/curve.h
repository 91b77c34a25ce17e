/* Open curves: their length, even spacing and smoothing. */
#ifndef DP_CURVE_H
#define DP_CURVE_H

#include "geometry/centreline/centreline.h"

typedef struct {
    dp_point *points;
    int count;
} dp_curve;

double dp_curve_length(dp_curve curve);

/* The sine of the angle by which it turns at a point, on average; 0 for an S. */
double dp_curve_mean_turn(dp_curve curve);

/* Points from end to end at equal distances along a curve that has at least one. */
void dp_curve_space_evenly(dp_curve curve, dp_point out[DP_STATIONS]);

/* Smooths up to DP_STATIONS evenly spaced points, without flattening a bend. A point's weight is 0
 * to 1; without any, it has no say and ends up on the bridge between the others. */
void dp_curve_smooth(dp_curve curve, const double *weights);

#endif
