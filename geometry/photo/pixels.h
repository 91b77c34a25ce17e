/* A caller's buffer that is not RGB, by the same rule as a photo's file. */
#ifndef DP_PIXELS_H
#define DP_PIXELS_H

#include "geometry/image.h"

typedef enum { DP_GREY, DP_GREY_ALPHA, DP_RGB, DP_RGBA, DP_BGR, DP_BGRA } dp_pixel_order;

/* A copy in RGB, from a byte for each sample: grey is repeated in each channel, and alpha is
 * ignored. `stride` is the bytes from one row to the next. */
dp_status dp_image_from_pixels(const uint8_t *pixels, dp_pixel_order order, int width, int height,
                               size_t stride, dp_image *out, dp_error *err);

#endif
