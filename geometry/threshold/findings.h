/* What the threshold route has found in a photo, and the doubts that the whole casts on each. */
#ifndef DP_FINDINGS_H
#define DP_FINDINGS_H

#include "geometry/threshold/threshold.h"
#include "geometry/threshold/verdict.h"

enum { DP_MOST_FINDINGS = 300 };

#define DP_CLUTTERED "the background is not plain"

typedef struct {
    dp_region region;
    dp_window bounds;
    dp_verdict verdict;
    double area;
    int order;
} dp_finding;

typedef struct {
    dp_finding list[DP_MOST_FINDINGS];
    int count;
} dp_findings;

/* Copies the region into the pool, unless it is negligible. There must be room. */
void dp_findings_add(dp_pool *pool, dp_findings *found, dp_region region, dp_verdict verdict);

/* Gives the doubt, which may be NULL, to those from `first` on that have none yet. */
void dp_findings_doubt(dp_findings *found, int first, const char *doubt);

/* Returns how many blobs there are: none if the pool has failed. */
int dp_findings_publish(dp_pool *pool, dp_findings *found, dp_blob **blobs);

#endif
