/* A threshold loses the last of a fine tip, which the photo's shades still show. */
#ifndef DP_TAPER_H
#define DP_TAPER_H

#include "geometry/centreline/centreline.h"
#include "geometry/image.h"

/* Where a body on a plain ground narrows steadily to nothing, moves the line's end to that place.
 * A blunt end stays. */
void dp_taper_follow(const dp_image *photo, const dp_mask *body, dp_centreline *line);

#endif
