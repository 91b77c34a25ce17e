#include "geometry/threshold/thumbnail.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/shape/morphology.h"
#include "geometry/threshold/histogram.h"

enum {
    LONG_SIDE = 360,
    LEAST_NOISE = 6,   /* above what uneven lighting changes from one pixel to the next */
    MOST_NOISE = 30,   /* more than this is a pattern */
    PATCH_PARTS = 400, /* a patch covers at least this part of the picture */
};

static void shrink_row(const dp_image *photo, const dp_thumbnail *small, int row, uint16_t *sums)
{
    int factor = small->factor, rows = dp_min(factor, photo->height - row * factor);
    int bytes = 3 * photo->width;
    memset(sums, 0, (size_t)bytes * sizeof *sums);
    for (int y = row * factor; y < row * factor + rows; y++) {
        const uint8_t *pixels = dp_image_at(photo, 0, y);
#pragma omp simd
        for (int i = 0; i < bytes; i++)
            sums[i] += pixels[i];
    }
    uint8_t *out = dp_image_at(&small->image, 0, row);
    for (int left = 0; left < photo->width; left += factor, out += 3) {
        int columns = dp_min(factor, photo->width - left), red = 0, green = 0, blue = 0;
        for (int i = 0; i < columns; i++, sums += 3)
            red += sums[0], green += sums[1], blue += sums[2];
        float share = 1 / (float)(rows * columns);
        out[0] = (uint8_t)((float)red * share + 0.5f);
        out[1] = (uint8_t)((float)green * share + 0.5f);
        out[2] = (uint8_t)((float)blue * share + 0.5f);
    }
}

/* The largest difference, in any channel, between a pixel's opposite neighbours. */
static int steepness(const dp_image *image, int x, int y)
{
    const uint8_t *left = dp_image_at(image, dp_max(x - 1, 0), y);
    const uint8_t *right = dp_image_at(image, dp_min(x + 1, image->width - 1), y);
    const uint8_t *above = dp_image_at(image, x, dp_max(y - 1, 0));
    const uint8_t *below = dp_image_at(image, x, dp_min(y + 1, image->height - 1));
    int most = 0;
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++)
        most = dp_max(most, dp_max(abs(right[c] - left[c]), abs(below[c] - above[c])));
    return most;
}

static void find_plain_patches(dp_pool *pool, dp_thumbnail *small)
{
    int width = small->image.width, height = small->image.height, size = width * height;
    dp_mask map = {0, 0, width, height, dp_pool_take(pool, (size_t)size, 1)};
    if (!map.pixels)
        return;
    int counts[256] = {0};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            counts[map.pixels[y * width + x] = (uint8_t)steepness(&small->image, x, y)]++;
    small->noise = dp_clamp(3 * dp_median_level(counts, 0), LEAST_NOISE, MOST_NOISE);
    for (int i = 0; i < size; i++)
        map.pixels[i] = map.pixels[i] <= small->noise;

    /* The erosion stops a patch from leaking through a gap in a faint edge. */
    dp_region plain = dp_erode(pool, dp_region_of_mask(pool, &map), 1);
    dp_pieces patches = dp_region_pieces(pool, plain, DP_BY_SIDES);
    small->plain = dp_pieces_over(patches, (double)size / PATCH_PARTS);
}

dp_thumbnail dp_thumbnail_make(dp_pool *pool, const dp_image *photo)
{
    int factor = dp_max(2, dp_divide_up(dp_max(photo->width, photo->height), LONG_SIDE));
    int width = dp_divide_up(photo->width, factor), height = dp_divide_up(photo->height, factor);
    uint8_t *pixels = dp_pool_take(pool, (size_t)width * height, 3);
    uint16_t *sums = dp_pool_take(pool, (size_t)photo->width * 3, sizeof *sums);
    if (!pixels || !sums)
        return (dp_thumbnail){.factor = factor};
    dp_thumbnail small = {.image = {width, height, (size_t)width * 3, pixels}, .factor = factor};
    for (int row = 0; row < height; row++)
        shrink_row(photo, &small, row, sums);
    find_plain_patches(pool, &small);
    return small;
}
