#include "geometry/threshold/silhouette.h"

#include <stdlib.h>

#include "engine/base/exact.h"
#include "geometry/shape/morphology.h"
#include "geometry/threshold/histogram.h"

/* Channel weights, in 256ths, that make the thing come out above the ground. */
typedef struct {
    int red, green, blue;
} filter;

static int through(filter weights, const uint8_t *pixel)
{
    return weights.red * pixel[0] + weights.green * pixel[1] + weights.blue * pixel[2];
}

/* Grey is mixed from the channels as each tells the thing from the ground: evenly for a grey
 * thing, and negated for a dark one. */
static filter filter_for(const dp_ground *ground, dp_region footprint)
{
    int sums[3] = {0};
    for (int i = 0; i < footprint.count; i++)
        for (int x = footprint.runs[i].left, y = footprint.runs[i].y; x < footprint.runs[i].right;
             x++)
            for (int c = 0; c < 3; c++)
                sums[c] += dp_image_at(&ground->thumbnail->image, x, y)[c] -
                           dp_image_at(&ground->bare, x, y)[c];
    double total = dp_fmax(1, abs(sums[0]) + abs(sums[1]) + abs(sums[2]));
    return (filter){(int)(256.0 * sums[0] / total), (int)(256.0 * sums[1] / total),
                    (int)(256.0 * sums[2] / total)};
}

/* How far each pixel of a window stands above the ground, blurred. */
typedef struct {
    dp_window window;
    int width;
    uint8_t *levels;
} relief;

static uint8_t *level_at(const relief *map, int x, int y)
{
    return map->levels + (size_t)(y - map->window.top) * (size_t)map->width +
           (x - map->window.left);
}

/* In 16ths of a level, with a pixel to spare at each end; the photo's edge is repeated. */
static void subtract_ground(const dp_image *photo, const dp_ground *ground, filter weights,
                            dp_window window, int y, int16_t *out)
{
    int factor = ground->thumbnail->factor, row = dp_clamp(y, 0, photo->height - 1);
    int left = dp_max(window.left - 1, 0), right = dp_min(window.right + 1, photo->width);
    const uint8_t *pixel = dp_image_at(photo, left, row);
    int16_t *to = out + 1 - (window.left - left);
    for (int x = left, column = left / factor; x < right; column++) {
        int bare = through(weights, dp_image_at(&ground->bare, column, row / factor));
        for (int end = dp_min((column + 1) * factor, right); x < end; x++, pixel += 3)
            *to++ = (int16_t)((through(weights, pixel) - bare) >> 4);
    }
    if (left == window.left)
        out[0] = out[1];
    if (right == window.right)
        to[0] = to[-1];
}

/* The 3x3 Gaussian. A wider one would shorten slim tips. */
static void blur_row(const int16_t *above, const int16_t *row, const int16_t *below, int width,
                     int16_t *columns, uint8_t *out)
{
#pragma omp simd
    for (int x = 0; x < width + 2; x++)
        columns[x] = (int16_t)((int16_t)(above[x] + 2 * row[x] + below[x]) >> 2);
#pragma omp simd
    for (int x = 0; x < width; x++) {
        int16_t level =
            (int16_t)((int16_t)(columns[x] + 2 * columns[x + 1] + columns[x + 2] + 32) >> 6);
        out[x] = (uint8_t)(level < 0 ? 0 : level);
    }
}

static relief relief_of(dp_pool *pool, const dp_image *photo, const dp_ground *ground,
                        filter weights, dp_window window)
{
    relief map = {window, window.right - window.left,
                  dp_pool_take(pool, dp_window_area(window), 1)};
    size_t line = (size_t)map.width + 2;
    int16_t *lines = dp_pool_take(pool, 4 * line, sizeof *lines);
    if (!lines || !map.levels)
        return (relief){0};
    for (int y = window.top - 1, done = 0; y <= window.bottom; y++, done++) {
        int16_t *below = lines + done % 3 * line;
        subtract_ground(photo, ground, weights, window, y, below);
        if (done >= 2)
            blur_row(lines + (done - 2) % 3 * line, lines + (done - 1) % 3 * line, below, map.width,
                     lines + 3 * line, level_at(&map, window.left, y - 1));
    }
    return map;
}

/* The median of Otsu's upper class. The zone holds little of the ground, so its level is counted
 * in; otherwise the two classes might be an animal's dark and pale parts. */
static int contrast_in(const relief *map, dp_region zone)
{
    int counts[256] = {(int)(dp_region_area(zone) / 2)};
    for (int i = 0; i < zone.count; i++) {
        const uint8_t *levels = level_at(map, zone.runs[i].left, zone.runs[i].y);
        for (int x = 0; x < zone.runs[i].right - zone.runs[i].left; x += 2)
            counts[levels[x]]++;
    }
    return dp_median_level(counts, dp_otsu_level(counts));
}

/* An edge lies where the level is half way from the ground's to the thing's. */
static dp_region above_half(dp_pool *pool, const relief *map, dp_region zone, int contrast)
{
    dp_region shape = {0};
    uint8_t *inside = dp_pool_take(pool, (size_t)map->width, 1), half = (uint8_t)(contrast / 2);
    for (int i = 0; inside && i < zone.count; i++) {
        dp_run run = zone.runs[i];
        const uint8_t *levels = level_at(map, run.left, run.y);
#pragma omp simd
        for (int x = 0; x < run.right - run.left; x++)
            inside[x] = levels[x] > half;
        dp_region_add_row(pool, &shape, inside, run.right - run.left, run.left, run.y);
    }
    return shape;
}

/* A pale belly can fall under the threshold that suits the shell. A shadow is as faint, but has
 * the ground's hue; so thick parts of another hue are cut again, at a level of their own. */
static void add_pale_parts(dp_pool *pool, const relief *map, const dp_ground *ground,
                           dp_region footprint, dp_region zone, dp_silhouette *cut)
{
    int factor = ground->thumbnail->factor, least = dp_max(ground->tolerance, cut->contrast / 6);
    dp_region tinted = dp_magnify(pool, dp_ground_tinted(pool, ground, footprint, least), factor);
    dp_region missed = dp_region_minus(pool, dp_region_and(pool, tinted, zone), cut->shape);
    dp_region pale = dp_open(pool, missed, factor);
    if (dp_region_area(pale) < 0.02 * dp_region_area(cut->shape))
        return;
    int contrast = contrast_in(map, pale);
    if (contrast >= 2 * ground->tolerance) {
        dp_region near = dp_region_and(pool, dp_dilate(pool, pale, 3 * factor), zone);
        cut->shape = dp_region_or(pool, cut->shape, above_half(pool, map, near, contrast));
    }
    cut->lost = dp_region_area(dp_open(pool, dp_region_minus(pool, pale, cut->shape), 2 * factor));
}

dp_silhouette dp_silhouette_cut(dp_pool *pool, const dp_image *photo, const dp_ground *ground,
                                dp_region footprint)
{
    int factor = ground->thumbnail->factor;
    dp_region zone = dp_region_and(pool, dp_dilate(pool, footprint, 1), ground->field);
    dp_region frame = dp_region_of_window(pool, (dp_window){0, 0, photo->width, photo->height});
    zone = dp_region_and(pool, dp_magnify(pool, zone, factor), frame);
    if (zone.count == 0)
        return (dp_silhouette){0};
    relief map =
        relief_of(pool, photo, ground, filter_for(ground, footprint), dp_region_bounds(zone));
    if (!map.levels)
        return (dp_silhouette){0};

    dp_silhouette cut = {.contrast = contrast_in(&map, zone)};
    cut.shape = above_half(pool, &map, zone, cut.contrast);
    add_pale_parts(pool, &map, ground, footprint, zone, &cut);
    dp_region clear = dp_ground_differing(pool, ground, footprint, cut.contrast * 3 / 10);
    cut.faint = dp_region_minus(pool, dp_magnify(pool, clear, factor), cut.shape);
    return cut;
}
