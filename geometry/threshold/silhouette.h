/* Grey, Gaussian and Otsu, at the photo's full resolution, for one thing on a ground. */
#ifndef DP_SILHOUETTE_H
#define DP_SILHOUETTE_H

#include "geometry/threshold/ground.h"

typedef struct {
    dp_region shape; /* in the photo's pixels, as is the next */
    dp_region faint; /* what clearly differs from the ground, but the threshold left out */
    double lost;     /* the area of thick parts of another hue that it left out */
    int contrast;    /* the shape's typical difference from the ground */
} dp_silhouette;

/* `footprint` is a part of what covers the ground; nothing else has a say in the threshold. */
dp_silhouette dp_silhouette_cut(dp_pool *pool, const dp_image *photo, const dp_ground *ground,
                                dp_region footprint);

#endif
