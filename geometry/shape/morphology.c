#include "geometry/shape/morphology.h"

#include "engine/base/exact.h"
#include "geometry/shape/hull.h"

/* For each row of `bounds`, and one more, the index of its first run. */
static int *row_starts(dp_pool *pool, dp_region region, dp_window bounds)
{
    int height = bounds.bottom - bounds.top;
    int *starts = dp_pool_take(pool, (size_t)height + 1, sizeof *starts);
    for (int row = 0, i = 0; starts && row <= height; row++) {
        while (i < region.count && region.runs[i].y < bounds.top + row)
            i++;
        starts[row] = i;
    }
    return starts;
}

/* What remains of `kept` inside the runs from `run` to `end`, each shortened at both ends. */
static int keep_within(const dp_run *kept, int count, const dp_run *run, const dp_run *end,
                       int shortening, dp_run *out)
{
    int found = 0;
    for (int i = 0; i < count && run < end;) {
        int left = dp_max(kept[i].left, run->left + shortening);
        int right = dp_min(kept[i].right, run->right - shortening);
        if (left < right)
            out[found++] = (dp_run){kept[i].y, left, right};
        if (kept[i].right < run->right - shortening)
            i++;
        else
            run++;
    }
    return found;
}

dp_region dp_erode(dp_pool *pool, dp_region region, int radius)
{
    dp_region eroded = {0};
    dp_window bounds = dp_region_bounds(region);
    size_t most_runs = (size_t)(bounds.right - bounds.left) / 2 + 1;
    const int *starts = row_starts(pool, region, bounds);
    int *chords = dp_pool_take(pool, (size_t)radius + 1, sizeof *chords);
    dp_run *buffers = dp_pool_take(pool, 2 * most_runs, sizeof *buffers);
    if (!starts || !chords || !buffers)
        return eroded;
    for (int dy = 0; dy <= radius; dy++)
        chords[dy] = (int)sqrt((double)radius * (radius + 1) - (double)dy * dy);

    for (int y = bounds.top + radius; y < bounds.bottom - radius; y++) {
        dp_run *kept = buffers, *spare = buffers + most_runs;
        kept[0] = (dp_run){y, bounds.left, bounds.right};
        int count = 1;
        for (int k = 0; k <= 2 * radius && count > 0; k++) { /* outwards from the middle row */
            int dy = (k + 1) / 2, row = y - bounds.top + (k & 1 ? dy : -dy);
            dp_run *next = spare;
            count = keep_within(kept, count, region.runs + starts[row],
                                region.runs + starts[row + 1], chords[dy], next);
            spare = kept;
            kept = next;
        }
        for (int i = 0; i < count; i++)
            dp_region_add(pool, &eroded, kept[i]);
    }
    return eroded;
}

static dp_region outside(dp_pool *pool, dp_region region, dp_window window)
{
    return dp_region_minus(pool, dp_region_of_window(pool, window), region);
}

dp_region dp_dilate(dp_pool *pool, dp_region region, int radius)
{
    if (region.count == 0)
        return region;
    dp_window reach = dp_window_grow(dp_region_bounds(region), radius);
    dp_region ground = outside(pool, region, dp_window_grow(reach, radius));
    return outside(pool, dp_erode(pool, ground, radius), reach);
}

dp_region dp_open(dp_pool *pool, dp_region region, int radius)
{
    return dp_dilate(pool, dp_erode(pool, region, radius), radius);
}

int dp_inner_radius(dp_pool *pool, dp_region region)
{
    dp_window bounds = dp_region_bounds(region);
    int radius = 0, step = 1;
    while (4 * step < dp_min(bounds.right - bounds.left, bounds.bottom - bounds.top))
        step *= 2;
    for (; step > 0; step /= 2) {
        dp_region core = dp_erode(pool, region, step);
        if (core.count > 0) {
            region = core;
            radius += step;
        }
    }
    return radius;
}

double dp_contact(dp_pool *pool, dp_region region, dp_region holder)
{
    dp_region halo = dp_dilate(pool, region, 1);
    return dp_region_area(halo) - dp_region_shared(halo, holder);
}

dp_region dp_fill_holes(dp_pool *pool, dp_region region, double largest)
{
    dp_window frame = dp_window_grow(dp_region_bounds(region), 1);
    dp_pieces gaps = dp_region_pieces(pool, outside(pool, region, frame), DP_BY_SIDES);
    dp_pieces left_open = {gaps.list, 0};
    for (int i = 0; i < gaps.count; i++)
        if (gaps.list[i].runs[0].y == frame.top || dp_region_area(gaps.list[i]) > largest)
            left_open.list[left_open.count++] = gaps.list[i];
    return outside(pool, dp_pieces_join(pool, left_open), frame);
}

/* The corners of each row's first and last pixel. */
static dp_polygon row_ends(dp_pool *pool, dp_region region)
{
    dp_window bounds = dp_region_bounds(region);
    size_t most = 4 * (size_t)(bounds.bottom - bounds.top);
    dp_polygon ends = {dp_pool_take(pool, most, sizeof(dp_point)), 0};
    for (int i = 0; ends.points && i < region.count; i++) {
        dp_run run = region.runs[i];
        for (int y = run.y; y <= run.y + 1; y++) {
            if (i == 0 || region.runs[i - 1].y != run.y)
                ends.points[ends.count++] = (dp_point){run.left, y};
            if (i + 1 == region.count || region.runs[i + 1].y != run.y)
                ends.points[ends.count++] = (dp_point){run.right, y};
        }
    }
    return ends;
}

dp_region dp_fill_hull(dp_pool *pool, dp_region region)
{
    dp_region filled = {0};
    dp_window bounds = dp_region_bounds(region);
    dp_run *rows = dp_pool_take(pool, (size_t)(bounds.bottom - bounds.top), sizeof *rows);
    dp_polygon hull = dp_convex_hull(pool, row_ends(pool, region));
    if (!rows)
        return filled;
    for (int i = 0; i < hull.count; i++) { /* clockwise, so down the right and up the left */
        dp_point a = hull.points[i], b = hull.points[(i + 1) % hull.count];
        for (int y = (int)dp_fmin(a.y, b.y); y < (int)dp_fmax(a.y, b.y); y++) {
            int x = (int)floor(a.x + (b.x - a.x) * (y + 0.5 - a.y) / (b.y - a.y) + 0.5);
            dp_run *row = &rows[y - bounds.top];
            *(b.y > a.y ? &row->right : &row->left) = x;
            row->y = y;
        }
    }
    for (int y = bounds.top; y < bounds.bottom; y++)
        dp_region_add(pool, &filled, rows[y - bounds.top]);
    return filled;
}

dp_region dp_magnify(dp_pool *pool, dp_region region, int factor)
{
    dp_region large = {0};
    for (int first = 0, end = 0; first < region.count; first = end) {
        int y = region.runs[first].y;
        while (end < region.count && region.runs[end].y == y)
            end++;
        for (int row = y * factor; row < (y + 1) * factor; row++)
            for (int i = first; i < end; i++)
                dp_region_add(
                    pool, &large,
                    (dp_run){row, region.runs[i].left * factor, region.runs[i].right * factor});
    }
    return large;
}
