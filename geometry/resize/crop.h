/* Cutting one animal out of a photo, for a network that looks at nothing else. */
#ifndef DP_CROP_H
#define DP_CROP_H

#include <stdbool.h>

#include "engine/base/status.h"
#include "geometry/image.h"

/* The crop's pixel (i, j) is a bilinear sample of the photo at (x + i * step, y + j * step), where
 * whole numbers are the centres of pixels, as in OpenCV's warpAffine. */
typedef struct {
    int width, height;
    double x, y, step;
} dp_crop;

/* The least crop that holds a box and has the same centre. */
dp_crop dp_crop_around(double x1, double y1, double x2, double y2, int width, int height);

/* A frame of depths in any unit, with 0 where there is none. */
typedef struct {
    const float *values;
    int width, height;
    float nearest, farthest; /* of those above 0 */
} dp_depths;

/* Fails unless the values are finite and not negative, and two of those above 0 differ. */
dp_status dp_depths_survey(const float *values, int width, int height, dp_depths *out,
                           dp_error *err);

/* Both fill some of the `channels` of each pixel of `out`, and see zeros beyond the frame. Colour
 * c is levels[c][byte]. Depth runs from 0 at the nearest to 1 at the farthest, and is then scaled.
 */
void dp_crop_colours(const dp_image *photo, const dp_crop *crop, const float levels[3][256],
                     bool bgr, float *out, int channels);
void dp_crop_depths(const dp_depths *depths, const dp_crop *crop, double mean, double deviation,
                    float *out, int channels);

#endif
