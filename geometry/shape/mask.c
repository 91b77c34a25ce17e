#include "geometry/shape/mask.h"

#include <stdlib.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"

dp_status dp_mask_create(int x, int y, int width, int height, dp_mask *out, dp_error *err)
{
    *out = (dp_mask){0};
    if (width < 0 || height < 0)
        return dp_fail(err, DP_BAD_ARGUMENT, "a mask cannot be %dx%d pixels", width, height);
    uint8_t *pixels = calloc((size_t)width * (size_t)height + 1, 1);
    if (!pixels)
        return dp_out_of_memory(err);
    *out = (dp_mask){x, y, width, height, pixels};
    return DP_OK;
}

void dp_mask_free(dp_mask *mask)
{
    free(mask->pixels);
    *mask = (dp_mask){0};
}

size_t dp_mask_area(const dp_mask *mask)
{
    /* A block's count fits a byte, so the vector lanes need not widen. */
    enum { BLOCK = 128 };
    size_t size = (size_t)mask->width * (size_t)mask->height, area = 0, at = 0;
    for (; at + BLOCK <= size; at += BLOCK) {
        uint8_t inside = 0;
        for (size_t i = 0; i < BLOCK; i++)
            inside += mask->pixels[at + i] != 0;
        area += inside;
    }
    for (; at < size; at++)
        area += mask->pixels[at] != 0;
    return area;
}

size_t dp_mask_shared(const dp_mask *a, const dp_mask *b)
{
    int x0 = dp_max(a->x, b->x), width = dp_min(a->x + a->width, b->x + b->width) - x0;
    int y1 = dp_min(a->y + a->height, b->y + b->height);
    size_t shared = 0;
    for (int y = dp_max(a->y, b->y); y < y1 && width > 0; y++) {
        const uint8_t *in_a = a->pixels + (size_t)(y - a->y) * a->width + (x0 - a->x);
        const uint8_t *in_b = b->pixels + (size_t)(y - b->y) * b->width + (x0 - b->x);
        unsigned in_row = 0;
#pragma omp simd reduction(+ : in_row)
        for (int x = 0; x < width; x++)
            in_row += in_a[x] & in_b[x];
        shared += in_row;
    }
    return shared;
}
