#include "geometry/photo/upright.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "engine/base/fail.h"
#include "engine/base/memory.h"
#include "engine/base/numbers.h"

/* Stored columns and rows are counted from the far end, or not, and then may change places. */
static const struct turn {
    bool from_right, from_bottom, transposed;
} TURNS[8] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0},
              {0, 0, 1}, {0, 1, 1}, {1, 1, 1}, {1, 0, 1}};

/* Faults on small pages would be a third of a large photo's time. Unlike dp_allocate's aligned
 * blocks, which are mapped anew each time, malloc's serve one photo after another. */
static uint8_t *allocate(size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    uint8_t *block = malloc(size);
    size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (block && size >= lead + HUGE_PAGE)
        madvise(block + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return block;
}

dp_status dp_upright_create(int width, int height, int orientation, dp_image *out, dp_error *err)
{
    bool transposed = TURNS[orientation - 1].transposed;
    *out = (dp_image){.width = transposed ? height : width, .height = transposed ? width : height};
    out->stride = 3 * (size_t)out->width;
    out->pixels = allocate(out->stride * out->height);
    return out->pixels ? DP_OK : dp_out_of_memory(err);
}

/* Between the two ends, pixels move as four bytes, which is one instruction. */
static void gather(const uint8_t *from, ptrdiff_t step, ptrdiff_t count, uint8_t *to)
{
    memcpy(to, from, 3);
#pragma GCC unroll 4
    for (ptrdiff_t i = 1; i < count - 1; i++)
        memcpy(to + 3 * i, from + i * step, 4);
    memcpy(to + 3 * (count - 1), from + (count - 1) * step, 3);
}

/* The CPU does not foresee short writes that lie a whole row apart. */
static void prefetch(const uint8_t *pixels, int count)
{
    for (int at = 0; at < 3 * count; at += DP_CACHE_LINE)
        __builtin_prefetch(pixels + at, 1);
    __builtin_prefetch(pixels + 3 * count - 1, 1);
}

static void place_band(const dp_image *band, int top, struct turn turn, dp_image *upright)
{
    const uint8_t *origin = dp_image_at(band, turn.from_right ? band->width - 1 : 0,
                                        turn.from_bottom ? band->height - 1 : 0);
    ptrdiff_t column = turn.from_right ? -3 : 3;
    ptrdiff_t row = (turn.from_bottom ? -1 : 1) * (ptrdiff_t)band->stride;
    int stored_height = turn.transposed ? upright->width : upright->height;
    int first = turn.from_bottom ? stored_height - top - band->height : top;
    if (turn.transposed)
        for (int y = 0; y < band->width; y++) {
            prefetch(dp_image_at(upright, first, dp_min(y + 8, band->width - 1)), band->height);
            gather(origin + y * column, row, band->height, dp_image_at(upright, first, y));
        }
    else
        for (int y = 0; y < band->height; y++)
            gather(origin + y * row, column, band->width, dp_image_at(upright, 0, first + y));
}

void dp_upright_place(const dp_image *rows, int top, int orientation, dp_image *upright)
{
    for (int y = 0; y < rows->height; y += DP_BAND_ROWS) {
        dp_image band = {rows->width, dp_min(DP_BAND_ROWS, rows->height - y), rows->stride,
                         dp_image_at(rows, 0, y)};
        place_band(&band, top + y, TURNS[orientation - 1], upright);
    }
}
