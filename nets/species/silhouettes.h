/* The animals' masks in a photo, by network or by threshold, each with what is doubtful about it.
 */
#ifndef DP_SILHOUETTES_H
#define DP_SILHOUETTES_H

#include "nets/measure.h"

/* Sets each animal's outline, doubt and, with a network, its kind. Its first value is the network's
 * score, or NaN. The caller frees `out` even after a failure. */
dp_status dp_find_silhouettes(dp_runner *runner, const dp_image *photo, const dp_trace *trace,
                              dp_animals *out, dp_error *err);

#endif
