#include "geometry/threshold/ground.h"

#include <stdlib.h>

#include "geometry/shape/morphology.h"

enum {
    CELL = 6,        /* the ground's colour is estimated on a grid this coarse */
    RELAXATIONS = 8, /* on each level of the pyramid */
    GAP = 10,        /* the widest line, with its edges, across which a ground goes on */
};

typedef struct {
    float colour[3]; /* a sum, until the grid is completed */
    float weight;
} cell;

typedef struct {
    int width, height;
    cell *cells;
} grid;

static grid grid_over(dp_pool *pool, int width, int height, int step)
{
    width = dp_divide_up(width, step);
    height = dp_divide_up(height, step);
    return (grid){width, height, dp_pool_take(pool, (size_t)width * height, sizeof(cell))};
}

static cell *cell_at(grid map, int x, int y)
{
    return &map.cells[dp_clamp(y, 0, map.height - 1) * map.width + dp_clamp(x, 0, map.width - 1)];
}

static void add_to(cell *sum, const cell *more, float times)
{
    for (int c = 0; c < 3; c++)
        sum->colour[c] += more->colour[c] * times;
    sum->weight += more->weight * times;
}

/* Draws each hidden cell towards the mean of its neighbours. */
static void relax(grid map)
{
    for (int y = 0; y < map.height; y++)
        for (int x = 0; x < map.width; x++) {
            if (cell_at(map, x, y)->weight > 0)
                continue;
            cell mean = {0};
            add_to(&mean, cell_at(map, x - 1, y), 0.25f);
            add_to(&mean, cell_at(map, x + 1, y), 0.25f);
            add_to(&mean, cell_at(map, x, y - 1), 0.25f);
            add_to(&mean, cell_at(map, x, y + 1), 0.25f);
            mean.weight = 0;
            *cell_at(map, x, y) = mean;
        }
}

/* Turns sums into means, and spreads them smoothly over the cells where no ground shows,
 * starting from the same on a grid of half the size. */
static void complete(dp_pool *pool, grid map)
{
    grid half = grid_over(pool, map.width, map.height, 2);
    if (!half.cells)
        return;
    for (int y = 0; y < map.height; y++)
        for (int x = 0; x < map.width; x++)
            add_to(cell_at(half, x / 2, y / 2), cell_at(map, x, y), 1);
    if (map.width > 1 || map.height > 1)
        complete(pool, half);
    for (int y = 0; y < map.height; y++)
        for (int x = 0; x < map.width; x++) {
            cell *here = cell_at(map, x, y);
            for (int c = 0; c < 3; c++)
                here->colour[c] = here->weight > 0 ? here->colour[c] / here->weight
                                                   : cell_at(half, x / 2, y / 2)->colour[c];
        }
    for (int pass = 0; pass < RELAXATIONS; pass++)
        relax(map);
}

static grid sample(dp_pool *pool, const dp_image *image, dp_region seen)
{
    grid map = grid_over(pool, image->width, image->height, CELL);
    if (!map.cells)
        return map;
    for (int i = 0; i < seen.count; i++)
        for (int x = seen.runs[i].left, y = seen.runs[i].y; x < seen.runs[i].right; x++) {
            const uint8_t *pixel = dp_image_at(image, x, y);
            add_to(cell_at(map, x / CELL, y / CELL), &(cell){{pixel[0], pixel[1], pixel[2]}, 1}, 1);
        }
    complete(pool, map);
    return map;
}

/* Interpolates between the centres of the cells on one row or column. */
static inline cell between(grid map, int x, int y, int dx, int dy, int pixel)
{
    float place = ((float)pixel + 0.5f) / CELL + 0.5f;
    int next = (int)place;
    cell mix = {0};
    add_to(&mix, cell_at(map, x + dx * (next - 1), y + dy * (next - 1)), (float)next + 1 - place);
    add_to(&mix, cell_at(map, x + dx * next, y + dy * next), place - (float)next);
    return mix;
}

static void estimate(dp_pool *pool, dp_ground *ground)
{
    const dp_image *image = &ground->thumbnail->image;
    grid map = sample(pool, image, ground->seen), line = grid_over(pool, map.width, 1, 1);
    if (!map.cells || !line.cells)
        return;
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < line.width; x++)
            line.cells[x] = between(map, x, 0, 0, 1, y);
        for (int x = 0; x < image->width; x++) {
            cell mix = between(line, 0, 0, 1, 0, x);
            uint8_t *bare = dp_image_at(&ground->bare, x, y);
            int most = 0;
#pragma GCC unroll 3
            for (int c = 0; c < 3; c++) {
                bare[c] = (uint8_t)(mix.colour[c] + 0.5f);
                most = dp_max(most, abs(dp_image_at(image, x, y)[c] - bare[c]));
            }
            ground->difference[y * image->width + x] = (uint8_t)most;
        }
    }
}

dp_region dp_ground_differing(dp_pool *pool, const dp_ground *ground, dp_region within, int level)
{
    dp_region differing = {0};
    for (int i = 0; i < within.count; i++) {
        dp_run run = within.runs[i];
        const uint8_t *row = ground->difference + run.y * ground->bare.width;
        for (int x = run.left; x < run.right; x++)
            if (row[x] > level)
                dp_region_add(pool, &differing, (dp_run){run.y, x, x + 1});
    }
    return differing;
}

static bool is_tinted(const uint8_t *pixel, const uint8_t *bare, int level)
{
    int light = pixel[0] + pixel[1] + pixel[2], bare_light = bare[0] + bare[1] + bare[2];
    for (int c = 0; c < 3; c++)
        if (abs(pixel[c] * bare_light - bare[c] * light) > level * bare_light)
            return true;
    return false;
}

dp_region dp_ground_tinted(dp_pool *pool, const dp_ground *ground, dp_region within, int level)
{
    const dp_image *image = &ground->thumbnail->image;
    dp_region tinted = {0};
    for (int i = 0; i < within.count; i++)
        for (int x = within.runs[i].left, y = within.runs[i].y; x < within.runs[i].right; x++)
            if (is_tinted(dp_image_at(image, x, y), dp_image_at(&ground->bare, x, y), level))
                dp_region_add(pool, &tinted, (dp_run){y, x, x + 1});
    return tinted;
}

/* An antenna, a scratch or a ruler may cut the ground in two. Says whether it has grown. */
static bool join_neighbours(dp_pool *pool, dp_ground *ground, dp_region frame)
{
    dp_pieces patches = ground->thumbnail->plain;
    dp_region near = dp_region_minus(pool, dp_dilate(pool, ground->seen, GAP), ground->seen);
    near = dp_region_and(pool, near, frame);
    dp_region differing = dp_ground_differing(pool, ground, near, ground->tolerance);
    bool grown = false;
    for (int i = 0; i < patches.count; i++) {
        double contact = dp_region_shared(patches.list[i], near);
        if (contact > GAP && dp_region_shared(patches.list[i], differing) < contact / 4) {
            ground->seen = dp_region_or(pool, ground->seen, patches.list[i]);
            grown = true;
        }
    }
    return grown;
}

dp_ground dp_ground_from(dp_pool *pool, const dp_thumbnail *thumbnail, dp_region patch)
{
    dp_ground ground = {.thumbnail = thumbnail, .bare = thumbnail->image, .seen = patch};
    size_t size = (size_t)ground.bare.width * ground.bare.height;
    ground.bare.pixels = dp_pool_take(pool, size, 3);
    ground.difference = dp_pool_take(pool, size, 1);
    if (!ground.bare.pixels || !ground.difference)
        return ground;
    dp_region frame =
        dp_region_of_window(pool, (dp_window){0, 0, ground.bare.width, ground.bare.height});
    ground.tolerance = thumbnail->noise + 4;
    estimate(pool, &ground);
    for (int round = 0; round < 3 && join_neighbours(pool, &ground, frame); round++)
        estimate(pool, &ground);

    /* Patches stop short of any edge; the field goes right up to it. */
    dp_region differing = dp_ground_differing(pool, &ground, frame, ground.tolerance);
    dp_region near = dp_region_and(pool, dp_dilate(pool, ground.seen, 3), frame);
    near = dp_region_minus(pool, near, differing);
    ground.field = dp_fill_hull(pool, near);
    ground.covered = dp_region_and(pool, differing, ground.field);
    ground.plain = dp_region_area(near) >
                   0.75 * (dp_region_area(ground.field) - dp_region_area(ground.covered));
    return ground;
}
