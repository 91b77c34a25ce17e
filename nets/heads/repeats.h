/* Two boxes round one slender animal can escape suppression, while their masks are alike. */
#ifndef DP_REPEATS_H
#define DP_REPEATS_H

#include "nets/detect.h"

/* Drops each object whose mask's intersection over union with a surer one's is over the limit. */
void dp_drop_repeats(dp_objects *objects, double max_overlap);

#endif
