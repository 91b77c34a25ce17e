/* A set of a tensor's pixels, one bit each. */
#ifndef DP_PIXEL_SET_H
#define DP_PIXEL_SET_H

#include <stdint.h>

#include "engine/op.h"

typedef struct {
    int h, w;
    int y0, y1; /* no row outside these has a pixel */
    uint64_t *bits;
} dp_pixel_set;

size_t dp_pixel_set_words(int h, int w);

/* An empty set on `bits`, which must be zeros. */
dp_pixel_set dp_pixel_set_on(uint64_t *bits, int h, int w);

void dp_pixel_set_clear(dp_pixel_set *set);

/* Whatever of `rect` lies outside the tensor is left out. */
void dp_pixel_set_add(dp_pixel_set *set, dp_rect rect);
void dp_pixel_set_subtract(dp_pixel_set *set, const dp_pixel_set *other);

/* Lists the tiles that the set touches between rows y0 and y1, as runs one tile high, and
 * returns how many. y0 starts a tile. `runs` has room for every other tile. */
int dp_pixel_set_runs(const dp_pixel_set *set, const dp_tiling *tiling, int y0, int y1,
                      dp_rect *runs);

#endif
