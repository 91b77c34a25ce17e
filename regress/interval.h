/* A 90% interval from held-out errors, in the manner of conformal prediction. */
#ifndef DP_INTERVAL_H
#define DP_INTERVAL_H

#include "regress/fit_file.h"
#include "regress/samples.h"

dp_status dp_interval_of(const dp_samples *samples, dp_interval *out, dp_error *err);

/* The sample's held-out error, in margins of the interval. */
double dp_interval_miss(const dp_interval *interval, const dp_sample *sample);

#endif
