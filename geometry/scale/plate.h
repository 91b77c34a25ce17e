/* Finding a square plate of one colour in a photo. */
#ifndef DP_PLATE_H
#define DP_PLATE_H

#include "geometry/scale/quad.h"

/* Of several squares it takes the one that is strongly coloured, and else fails. */
dp_status dp_plate_find(const dp_image *photo, dp_quad *out, dp_error *err);

#endif
