/* Finding animals on a plain ground without a network: grey, Gaussian, Otsu, opening. */
#ifndef DP_THRESHOLD_H
#define DP_THRESHOLD_H

#include "engine/base/status.h"
#include "geometry/image.h"
#include "geometry/mask.h"

typedef struct {
    dp_mask mask;
    const char *doubt; /* NULL, or a static sentence: why it may not be a whole animal */
} dp_blob;

/* Largest first. A bare ground gives none. */
dp_status dp_threshold_find(const dp_image *photo, dp_blob **blobs, int *count, dp_error *err);
void dp_blobs_free(dp_blob *blobs, int count);

#endif
