/* Whether a piece of a thresholded photo is one whole animal, and if it may not be, why. */
#ifndef DP_VERDICT_H
#define DP_VERDICT_H

#include "geometry/threshold/silhouette.h"
#include "geometry/threshold/threshold.h"

#define DP_CORNERED "has square corners and may include a ruler or plate"

typedef struct {
    bool negligible; /* a speck, a hair or a strip of the tray's rim */
    bool man_made, small;
    bool letter_sized, letter_shaped;
    double contrast; /* as a multiple of the noise */
    const char *doubt;
} dp_verdict;

typedef struct {
    const dp_silhouette *silhouette;
    int brush;       /* the opening's radius */
    dp_region field; /* the tray, in the photo's pixels */
    int photo_side;  /* the longer one */
    const dp_thumbnail *thumbnail;
    dp_build build;
} dp_evidence;

dp_verdict dp_verdict_on(dp_pool *pool, dp_region piece, const dp_evidence *evidence);

#endif
