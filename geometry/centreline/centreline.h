/* The sub-pixel curve along the middle of a slender shape, from tip to tip. */
#ifndef DP_CENTRELINE_H
#define DP_CENTRELINE_H

#include <stdbool.h>

#include "geometry/shape/outline.h"

enum { DP_STATIONS = 65 };

typedef struct {
    dp_point points[DP_STATIONS]; /* evenly spaced, in the photo's pixels */
    double length;                /* 0 if no line was found */
    const char *doubt;            /* NULL, or a static sentence: why the length may be wrong */
} dp_centreline;

/* The shape is an animal's mask, or a line a few pixels wide that a network drew along one. Spurs
 * are pruned, and pieces that continue one another are joined. */
dp_status dp_centreline_trace(const dp_mask *shape, dp_centreline *out, dp_error *err);

/* Whether a line that came from elsewhere runs within this body, and along nearly all of it. */
bool dp_centreline_agrees(const dp_centreline *line, const dp_mask *body);

#endif
