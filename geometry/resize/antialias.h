/* Pillow's resizes, whose filters widen as the picture shrinks. Classifiers are trained on them. */
#ifndef DP_ANTIALIAS_H
#define DP_ANTIALIAS_H

#include "geometry/resize/letterbox.h"

/* What the canvas shows of the resized photo, and no more, with Pillow's bytes bit for bit: those
 * of BICUBIC if `cubic`, else of BILINEAR. Free `out` even after a failure. */
dp_status dp_antialias(const dp_image *photo, const dp_letterbox *box, bool cubic, int threads,
                       dp_image *out, dp_error *err);

#endif
