/* Which pixels of a photo an object covers, stored for a window round it. */
#ifndef DP_MASK_H
#define DP_MASK_H

#include <stddef.h>
#include <stdint.h>

#include "engine/base/status.h"

typedef struct {
    int x, y; /* the window's first pixel in the photo */
    int width, height;
    uint8_t *pixels; /* height rows of width bytes: 1 inside, 0 outside */
} dp_mask;

/* An empty mask; the window may have no pixels. */
dp_status dp_mask_create(int x, int y, int width, int height, dp_mask *out, dp_error *err);
void dp_mask_free(dp_mask *mask);

/* How many pixels are inside. */
size_t dp_mask_area(const dp_mask *mask);

/* And how many are inside both. */
size_t dp_mask_shared(const dp_mask *a, const dp_mask *b);

#endif
