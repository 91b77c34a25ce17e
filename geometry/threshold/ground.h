/* What a tray would look like bare, however it is lit, and what differs from that.
 * Everything here is in the thumbnail's pixels. */
#ifndef DP_GROUND_H
#define DP_GROUND_H

#include "geometry/threshold/thumbnail.h"

typedef struct {
    const dp_thumbnail *thumbnail;
    dp_image bare;
    uint8_t *difference; /* per pixel: the largest in any channel */
    int tolerance;       /* a difference up to this is still ground */
    dp_region seen;      /* where the ground itself shows */
    dp_region field;     /* the convex hull of that: the tray without its rim */
    dp_region covered;   /* the part of the field that differs */
    bool plain;          /* without much pattern in it */
} dp_ground;

/* The ground of which `patch` is a part. Without a field if the pool has failed. */
dp_ground dp_ground_from(dp_pool *pool, const dp_thumbnail *thumbnail, dp_region patch);

/* The pixels of `within` that differ from the ground by more than `level`. */
dp_region dp_ground_differing(dp_pool *pool, const dp_ground *ground, dp_region within, int level);

/* Those that differ by more than `level` from the ground in any light or shade. */
dp_region dp_ground_tinted(dp_pool *pool, const dp_ground *ground, dp_region within, int level);

#endif
