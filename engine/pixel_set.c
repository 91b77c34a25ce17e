#include "engine/pixel_set.h"

#include <string.h>

static size_t row_words(int w)
{
    return (size_t)dp_divide_up(w, 64);
}

size_t dp_pixel_set_words(int h, int w)
{
    return h * row_words(w);
}

dp_pixel_set dp_pixel_set_on(uint64_t *bits, int h, int w)
{
    return (dp_pixel_set){h, w, .y0 = h, .y1 = 0, .bits = bits};
}

void dp_pixel_set_clear(dp_pixel_set *set)
{
    if (set->y0 < set->y1)
        memset(set->bits + dp_pixel_set_words(set->y0, set->w), 0,
               dp_pixel_set_words(set->y1 - set->y0, set->w) * sizeof *set->bits);
    *set = dp_pixel_set_on(set->bits, set->h, set->w);
}

void dp_pixel_set_add(dp_pixel_set *set, dp_rect rect)
{
    int y0 = dp_max(rect.y0, 0), y1 = dp_min(rect.y1, set->h);
    int x0 = dp_max(rect.x0, 0), x1 = dp_min(rect.x1, set->w);
    if (y0 >= y1 || x0 >= x1)
        return;
    set->y0 = dp_min(set->y0, y0);
    set->y1 = dp_max(set->y1, y1);
    for (int word = x0 / 64; word * 64 < x1; word++) {
        uint64_t bits =
            UINT64_MAX << dp_max(x0 - word * 64, 0) & UINT64_MAX >> dp_max(word * 64 + 64 - x1, 0);
        for (int y = y0; y < y1; y++)
            set->bits[y * row_words(set->w) + word] |= bits;
    }
}

void dp_pixel_set_subtract(dp_pixel_set *set, const dp_pixel_set *other)
{
    size_t end = dp_pixel_set_words(dp_min(set->y1, other->y1), set->w);
    for (size_t i = dp_pixel_set_words(dp_max(set->y0, other->y0), set->w); i < end; i++)
        set->bits[i] &= ~other->bits[i];
}

/* Appends the runs of one row of tiles. */
static dp_rect *row_runs(const dp_pixel_set *set, int y0, int y1, int tile_w, dp_rect *next)
{
    const dp_rect *first = next;
    size_t words = row_words(set->w);
    for (size_t word = 0; word < words; word++) {
        uint64_t bits = 0;
        for (int y = y0; y < y1; y++)
            bits |= set->bits[y * words + word];
        while (bits) {
            uint64_t carried = bits + (bits & -bits); /* ripples through the lowest run of ones */
            int x0 = (int)word * 64 + __builtin_ctzll(bits);
            int x1 = (int)word * 64 + (carried ? __builtin_ctzll(carried) : 64);
            bits &= carried;
            x0 -= x0 % tile_w;
            x1 = dp_min(dp_round_up(x1, tile_w), set->w);
            if (next > first && next[-1].x1 >= x0)
                next[-1].x1 = x1;
            else
                *next++ = (dp_rect){y0, x0, y1, x1};
        }
    }
    return next;
}

int dp_pixel_set_runs(const dp_pixel_set *set, const dp_tiling *tiling, int y0, int y1,
                      dp_rect *runs)
{
    dp_rect *next = runs;
    int tile_h = tiling->tile_h, end = dp_min(y1, set->y1);
    for (int y = dp_max(y0, set->y0 - set->y0 % tile_h); y < end; y += tile_h)
        next = row_runs(set, y, dp_min(y + tile_h, set->h), tiling->tile_w, next);
    return (int)(next - runs);
}
