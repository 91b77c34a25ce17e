#include "geometry/centreline/thinning.h"

#include "geometry/pool.h"

enum { NORTH = 1, EAST = 4, SOUTH = 16, WEST = 64 };

/* A bit for each neighbour, clockwise from north. */
static unsigned neighbours(const uint8_t *pixel, int width)
{
    const uint8_t *above = pixel - width, *below = pixel + width;
    return above[0] | above[1] << 1 | pixel[1] << 2 | below[1] << 3 | below[0] << 4 |
           below[-1] << 5 | pixel[-1] << 6 | above[-1] << 7;
}

static bool may_go(unsigned ring, int pass, dp_thinning rule)
{
    unsigned both = pass ? NORTH | WEST : EAST | SOUTH,
             either = (NORTH | EAST | SOUTH | WEST) ^ both;
    if ((ring & both) == both && ring & either)
        return false;
    unsigned starts = ring & ~(ring << 1 | ring >> 7);
    int count = __builtin_popcount(ring);
    return count >= (int)rule && count <= 6 && !(starts & (starts - 1));
}

/* Returns how many of the live pixels are left, and moves those to the front. */
static size_t peel(uint8_t **live, size_t count, int width, int pass, dp_thinning rule)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t *pixel = live[i];
        if (!may_go(neighbours(pixel, width), pass, rule)) {
            live[i] = live[kept];
            live[kept++] = pixel;
        }
    }
    for (size_t i = kept; i < count; i++)
        *live[i] = 0;
    return kept;
}

dp_status dp_thin(dp_mask *mask, dp_thinning rule, dp_error *err)
{
    dp_pool pool = {0};
    size_t area = dp_mask_area(mask), count = 0;
    uint8_t **live = dp_pool_take(&pool, area, sizeof *live);
    for (uint8_t *pixel = mask->pixels; live && count < area; pixel++)
        if (*pixel)
            live[count++] = pixel;
    for (size_t before = 0; count != before;) {
        before = count;
        for (int pass = 0; pass < 2; pass++)
            count = peel(live, count, mask->width, pass, rule);
    }
    return dp_pool_close(&pool, err);
}
