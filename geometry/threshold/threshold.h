/* Finding animals on a plain ground without a network: grey, Gaussian, Otsu, opening. */
#ifndef DP_THRESHOLD_H
#define DP_THRESHOLD_H

#include "engine/base/status.h"
#include "geometry/image.h"
#include "geometry/shape/outline.h"

typedef struct {
    dp_mask mask;
    const char *doubt; /* NULL, or a static sentence: why it may not be a whole animal */
} dp_blob;

/* A slender animal, such as a shrimp, may be longer for its width and curl tighter than a crayfish,
 * and its tapering ends are not taken for limbs. */
typedef enum { DP_STOCKY, DP_SLENDER } dp_build;

/* Largest first. A bare ground gives none. `plate` is NULL, or the four corners of a plate that may
 * be in the photo, and is then taken for ground. */
dp_status dp_threshold_find(const dp_image *photo, dp_build build, const dp_point *plate,
                            dp_blob **blobs, int *count, dp_error *err);
void dp_blobs_free(dp_blob *blobs, int count);

#endif
