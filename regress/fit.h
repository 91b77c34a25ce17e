/* A stored fit: turns an animal's features into estimates such as grams. */
#ifndef DP_FIT_H
#define DP_FIT_H

#include <stdbool.h>
#include <stddef.h>

#include "engine/base/status.h"

typedef struct dp_fit dp_fit; /* immutable, shareable */

/* How the features were measured. Zero or NULL stands for unknown. */
typedef struct {
    int image_width, image_height;
    double mm_per_px;
    const char *method; /* "threshold", or a model's hash */
} dp_provenance;

/* Whether a photo has the usual one's shape and scale, but another size. A copy that a phone has
 * shrunk to send it does, and then that scale is wrong. */
bool dp_seems_resized(const dp_provenance *usual, const dp_provenance *found);

typedef struct {
    double value;     /* NaN where a feature that it needs is unknown */
    double low, high; /* a 90% interval, from held-out residuals */
    char doubt[160];  /* empty, or why the row should be checked */
} dp_estimate;

dp_status dp_fit_open(const char *path, dp_fit **out, dp_error *err);
void dp_fit_free(dp_fit *fit);

/* XXH64 of the file that it was read from. */
const char *dp_fit_hash(const dp_fit *fit);

int dp_fit_target_count(const dp_fit *fit);
const char *dp_fit_target(const dp_fit *fit, int index);

/* The columns that some model of the fit reads, in the order that dp_fit_apply takes them. */
int dp_fit_feature_count(const dp_fit *fit);
const char *dp_fit_feature(const dp_fit *fit, int index);

/* The column whose value picks the model, such as "pose"; NULL if there is one model for all. */
const char *dp_fit_kind_column(const dp_fit *fit);

/* Without a `kind` (NULL or empty) the pooled model answers. Fails with DP_BAD_DATA if the fit
 * is on pixels and the photo has another size or scale. */
dp_status dp_fit_apply(const dp_fit *fit, int target, const char *kind, const double *features,
                       const dp_provenance *provenance, dp_estimate *out, dp_error *err);

/* Adds each doubt that the string in `reason` does not state yet, with "; " between. */
void dp_estimate_add_doubt(const dp_estimate *estimate, char *reason, size_t size);

#endif
