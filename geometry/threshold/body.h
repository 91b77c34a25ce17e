/* The opening that takes legs and antennae off a silhouette. */
#ifndef DP_BODY_H
#define DP_BODY_H

#include "geometry/shape/region.h"
#include "geometry/threshold/threshold.h"

typedef struct {
    dp_pieces pieces; /* without holes, and without claws that the opening cut off */

    int brush; /* the opening's radius */
} dp_body;

dp_body dp_body_of(dp_pool *pool, dp_region silhouette, dp_build build);

#endif
