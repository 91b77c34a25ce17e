/* An object's edge as a closed sub-pixel curve, and the features measured on it. */
#ifndef DP_OUTLINE_H
#define DP_OUTLINE_H

#include <stdbool.h>

#include "engine/base/status.h"
#include "geometry/shape/mask.h"

/* Pixel (i, j) covers the square from (i, j) to (i + 1, j + 1). */
typedef struct {
    double x, y;
} dp_point;

typedef struct {
    dp_point *points; /* in the photo's pixels; the last joins the first */
    int count;        /* 0 for an empty mask */
    double stray;     /* the share of the mask that lies in other pieces */
} dp_outline;

typedef struct {
    double area, perimeter;
    double length, width; /* of the smallest enclosing rectangle */
    double aspect, compactness, diameter;
} dp_features;

/* The outer edge of the mask's largest piece. */
dp_status dp_outline_trace(const dp_mask *mask, dp_outline *out, dp_error *err);

/* The same, unsmoothed: far quicker, and as good for an area but not for a perimeter. */
dp_status dp_outline_sketch(const dp_mask *mask, dp_outline *out, dp_error *err);
void dp_outline_free(dp_outline *outline);
bool dp_outline_holds(const dp_outline *outline, dp_point point);

/* What is undefined, such as the aspect of a shape without width, is NaN. */
dp_status dp_outline_measure(const dp_outline *outline, dp_features *out, dp_error *err);

#endif
