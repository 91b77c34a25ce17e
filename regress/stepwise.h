/* Forward stepwise choice of features: by adjusted R², keeping every VIF under 5. */
#ifndef DP_STEPWISE_H
#define DP_STEPWISE_H

#include "regress/predictor.h"
#include "regress/samples.h"

typedef struct {
    bool logarithmic; /* centres and scales are then those of the logarithms */
    int count;        /* 0 if the target or every feature is constant */
    dp_input inputs[DP_MAX_INPUTS];
    dp_input target;
    double unexplained; /* 1 - R² */
} dp_choice;

dp_status dp_choose(const dp_samples *samples, bool logarithmic, dp_choice *out, dp_error *err);

/* A value in standard deviations from its mean. */
double dp_standardise(const dp_choice *choice, const dp_input *input, double value);

#endif
