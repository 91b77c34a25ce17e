/* Nested cross-validation: picks a method and its setting, and finds the error of doing so. */
#ifndef DP_SEARCH_H
#define DP_SEARCH_H

#include "regress/train.h"

enum {
    DP_SEARCH_ROWS = 1000, /* methods are compared on at most so many samples */
    DP_KERNEL_ROWS = 3000, /* KNN and SVR, whose cost grows faster, learn from at most so many */
};

/* `methods` is a bit set of dp_method. Sets each sample's fold and held-out estimate.
 * The caller clears `out`, even after a failure. */
dp_status dp_search(dp_samples *samples, unsigned methods, int threads, dp_recipe *chosen,
                    dp_predictor *out, dp_error *err);

#endif
