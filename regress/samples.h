/* The animals that a model learns from, and their division into folds. */
#ifndef DP_SAMPLES_H
#define DP_SAMPLES_H

#include <stdbool.h>

#include "engine/base/status.h"

enum { DP_FOLDS = 5 };

typedef struct {
    const double *features;
    double target;
    const char *kind, *group; /* empty if unknown */
    int row;                  /* in the table */
    int animal;               /* the same for samples that must share a fold */
    int fold;
    double held_out; /* the estimate of a model that never saw this fold */
} dp_sample;

typedef struct {
    dp_sample *items;
    int count, feature_count;
    const bool *positive; /* for each feature, whether it has a logarithm throughout the table */
} dp_samples;

/* Numbers the animals: one for each group, and else one for each set of equal rows. Leaves each
 * animal's samples side by side, in an order that does not depend on the table's. */
void dp_samples_identify(dp_samples *samples);

int dp_samples_animals(const dp_samples *samples);

/* Deals the animals into folds of about equal size, at random but always alike. */
dp_status dp_samples_deal(dp_samples *samples, dp_error *err);

/* A copy without the folds in the bit set `omitted`, thinned at random to `most` samples.
 * The caller frees its items. */
dp_status dp_samples_draw(const dp_samples *from, unsigned omitted, int most, dp_samples *out,
                          dp_error *err);

#endif
