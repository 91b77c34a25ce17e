/* A small copy of a photo, on which the threshold route works out what lies where. */
#ifndef DP_THUMBNAIL_H
#define DP_THUMBNAIL_H

#include "geometry/image.h"
#include "geometry/shape/region.h"

typedef struct {
    dp_image image;
    int factor;      /* each pixel is the mean of a square of this many of the photo's a side */
    int noise;       /* a difference in level that means nothing */
    dp_pieces plain; /* the sizeable patches without an edge in them */
} dp_thumbnail;

/* Without pixels or patches if the pool has failed. */
dp_thumbnail dp_thumbnail_make(dp_pool *pool, const dp_image *photo);

#endif
