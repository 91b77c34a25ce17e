/* A photo's colour between its pixels' centres. */
#ifndef DP_BILINEAR_H
#define DP_BILINEAR_H

#include <math.h>

#include "engine/base/numbers.h"
#include "geometry/image.h"
#include "geometry/shape/outline.h"

/* Adds a share of the colour at a place. Beyond the photo, that is its edge's. */
static inline void dp_mix_in(double sum[3], double share, const dp_image *photo, dp_point at)
{
    const double x = at.x - 0.5, y = at.y - 0.5, left = floor(x), top = floor(y);
    for (int corner = 0; corner < 4; corner++) {
        const int dx = corner % 2, dy = corner / 2;
        const uint8_t *pixel = dp_image_at(photo, dp_clamp((int)left + dx, 0, photo->width - 1),
                                           dp_clamp((int)top + dy, 0, photo->height - 1));
        const double weight = share * (1 - fabs(left + dx - x)) * (1 - fabs(top + dy - y));
        for (int c = 0; c < 3; c++)
            sum[c] += weight * pixel[c];
    }
}

#endif
