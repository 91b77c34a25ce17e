/* What heat-map heads share: one animal, with a keypoint at the peak of each of a map's channels.
 */
#ifndef DP_PEAKS_H
#define DP_PEAKS_H

#include "nets/heads/head.h"

/* Whether the first output is computed everywhere, and has a channel for each keypoint. */
bool dp_heat_maps_fit(const dp_runner *runner);

/* Makes `out` one object, whose keypoints are each channel's first highest cell and its value. */
dp_status dp_find_peaks(const dp_tensor *heat, dp_box box, dp_objects *out, dp_error *err);

/* The animal scores the mean of its keypoints, and is dropped unless that is above `min_score`. */
void dp_score_by_keypoints(int count, double min_score, dp_objects *animal);

#endif
