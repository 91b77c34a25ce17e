/* Turning a stored picture as its EXIF orientation, from 1 to 8, says. */
#ifndef DP_UPRIGHT_H
#define DP_UPRIGHT_H

#include "geometry/image.h"

/* So many stored rows stay in cache while they are turned. */
enum { DP_BAND_ROWS = 64 };

/* Uninitialised room for a picture of this stored size, which is within the limits. */
dp_status dp_upright_create(int width, int height, int orientation, dp_image *out, dp_error *err);

/* Puts the stored rows from `top` on, which `rows` holds, in their upright place. */
void dp_upright_place(const dp_image *rows, int top, int orientation, dp_image *upright);

#endif
