#include "geometry/mask.h"

#include <stdlib.h>

#include "engine/base/fail.h"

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
