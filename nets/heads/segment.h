/* The segmentation head. It asks the engine for no more than its objects need. */
#ifndef DP_SEGMENT_H
#define DP_SEGMENT_H

#include "nets/heads/boxes.h"

/* Runs the network on the input that is in place. */
dp_status dp_segment(dp_runner *runner, const dp_framing *framing, double min_score,
                     dp_objects *out, dp_error *err);

#endif
