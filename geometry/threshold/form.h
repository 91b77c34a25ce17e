/* Telling by its shape alone whether a region could be one animal. */
#ifndef DP_FORM_H
#define DP_FORM_H

#include "geometry/shape/region.h"
#include "geometry/threshold/threshold.h"

typedef struct {
    double area, length, width;
    int radius;        /* half the thickness, where that is greatest */
    double solidity;   /* the share of its convex hull that it covers */
    double raggedness; /* its perimeter over its hull's */
    double fill;       /* the share of its smallest rectangle that the hull covers */
    bool boxy; /* four straight sides, as a ruler, label or plate has, even in perspective */
    bool round;
    bool cornered; /* has square corners between long straight sides, whatever else it has */
} dp_form;

dp_form dp_form_of(dp_pool *pool, dp_region region, dp_build build);

static inline bool dp_looks_made(dp_form form)
{
    return form.boxy || form.round || form.cornered;
}

#endif
