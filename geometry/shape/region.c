#include "geometry/shape/region.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"

void dp_region_add(dp_pool *pool, dp_region *region, dp_run run)
{
    if (run.left >= run.right)
        return;
    dp_run *last = region->count > 0 ? &region->runs[region->count - 1] : NULL;
    if (last && last->y == run.y && run.left <= last->right) {
        last->right = dp_max(last->right, run.right);
        return;
    }
    if (!region->runs || region->count >= region->capacity) {
        int capacity = 2 * region->count + 64;
        dp_run *runs = dp_pool_take(pool, (size_t)capacity, sizeof *runs);
        if (!runs)
            return;
        if (last)
            memcpy(runs, region->runs, (size_t)region->count * sizeof *runs);
        *region = (dp_region){runs, region->count, capacity};
    }
    region->runs[region->count++] = run;
}

static int skip_zeros(const uint8_t *row, int x, int width)
{
    for (uint64_t words[4]; x + (int)sizeof words <= width; x += sizeof words) {
        memcpy(words, row + x, sizeof words);
        if (words[0] | words[1] | words[2] | words[3])
            break;
    }
    while (x < width && !row[x])
        x++;
    return x;
}

void dp_region_add_row(dp_pool *pool, dp_region *region, const uint8_t *row, int width, int left,
                       int y)
{
    for (int x = 0; (x = skip_zeros(row, x, width)) < width;) {
        const uint8_t *gap = memchr(row + x, 0, (size_t)(width - x));
        int end = gap ? (int)(gap - row) : width;
        dp_region_add(pool, region, (dp_run){y, left + x, left + end});
        x = end;
    }
}

dp_region dp_region_of_mask(dp_pool *pool, const dp_mask *mask)
{
    dp_region region = {0};
    for (int y = 0; y < mask->height && mask->width > 0; y++)
        dp_region_add_row(pool, &region, mask->pixels + (size_t)y * (size_t)mask->width,
                          mask->width, mask->x, mask->y + y);
    return region;
}

dp_region dp_region_of_window(dp_pool *pool, dp_window window)
{
    dp_region region = {0};
    for (int y = window.top; y < window.bottom; y++)
        dp_region_add(pool, &region, (dp_run){y, window.left, window.right});
    return region;
}

dp_status dp_region_to_mask(dp_region region, dp_mask *out, dp_error *err)
{
    dp_window box = dp_region_bounds(region);
    DP_TRY(dp_mask_create(box.left, box.top, box.right - box.left, box.bottom - box.top, out, err));
    for (int i = 0; i < region.count; i++) {
        dp_run run = region.runs[i];
        uint8_t *row = out->pixels + (size_t)(run.y - out->y) * (size_t)out->width;
        memset(row + (run.left - out->x), 1, (size_t)(run.right - run.left));
    }
    return DP_OK;
}

double dp_region_area(dp_region region)
{
    int64_t area = 0;
    for (int i = 0; i < region.count; i++)
        area += region.runs[i].right - region.runs[i].left;
    return (double)area;
}

dp_window dp_region_bounds(dp_region region)
{
    if (region.count == 0)
        return (dp_window){0};
    dp_run first = region.runs[0];
    dp_window bounds = {first.left, first.y, first.right, region.runs[region.count - 1].y + 1};
    for (int i = 1; i < region.count; i++) {
        bounds.left = dp_min(bounds.left, region.runs[i].left);
        bounds.right = dp_max(bounds.right, region.runs[i].right);
    }
    return bounds;
}

static bool precedes(int y, int x, int other_y, int other_x)
{
    return y < other_y || (y == other_y && x < other_x);
}

/* The index of the first run that does not end before a pixel. */
static int first_from(dp_region region, int x, int y)
{
    int low = 0, high = region.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (precedes(region.runs[middle].y, region.runs[middle].right - 1, y, x))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool dp_region_holds(dp_region region, int x, int y)
{
    int i = first_from(region, x, y);
    return i < region.count && region.runs[i].y == y && region.runs[i].left <= x;
}

/* Returns the area that both cover, and collects it if there is a pool. */
static double intersect(dp_region a, dp_region b, dp_pool *pool, dp_region *both)
{
    int64_t area = 0;
    for (int i = 0, j = a.count ? first_from(b, a.runs[0].left, a.runs[0].y) : 0;
         i < a.count && j < b.count;) {
        dp_run p = a.runs[i], q = b.runs[j];
        dp_run common = {p.y, dp_max(p.left, q.left), dp_min(p.right, q.right)};
        if (p.y == q.y && common.left < common.right) {
            area += common.right - common.left;
            if (pool)
                dp_region_add(pool, both, common);
        }
        if (precedes(p.y, p.right, q.y, q.right))
            i++;
        else
            j++;
    }
    return (double)area;
}

dp_region dp_region_and(dp_pool *pool, dp_region a, dp_region b)
{
    dp_region both = {0};
    intersect(a, b, pool, &both);
    return both;
}

double dp_region_shared(dp_region a, dp_region b)
{
    return intersect(a, b, NULL, NULL);
}

dp_region dp_region_or(dp_pool *pool, dp_region a, dp_region b)
{
    dp_region either = {0};
    for (int i = 0, j = 0; i < a.count || j < b.count;) {
        bool from_a = j >= b.count || (i < a.count && precedes(a.runs[i].y, a.runs[i].left,
                                                               b.runs[j].y, b.runs[j].left));
        dp_region_add(pool, &either, from_a ? a.runs[i++] : b.runs[j++]);
    }
    return either;
}

dp_region dp_region_minus(dp_pool *pool, dp_region a, dp_region b)
{
    dp_region rest = {0};
    for (int i = 0, j = 0; i < a.count; i++) {
        dp_run run = a.runs[i];
        while (j < b.count && precedes(b.runs[j].y, b.runs[j].right, run.y, run.left))
            j++;
        for (int k = j; k < b.count && precedes(b.runs[k].y, b.runs[k].left, run.y, run.right);
             k++) {
            dp_region_add(pool, &rest, (dp_run){run.y, run.left, b.runs[k].left});
            run.left = b.runs[k].right;
        }
        dp_region_add(pool, &rest, run);
    }
    return rest;
}

static int root_of(int *parents, int run)
{
    while (parents[run] != run)
        run = parents[run] = parents[parents[run]];
    return run;
}

/* Gives each run the number of its piece, in reading order, and returns how many there are. */
static int label_runs(dp_region region, dp_joining joining, int *labels)
{
    int reach = joining == DP_BY_CORNERS, count = 0;
    const dp_run *runs = region.runs;
    for (int i = 0, above = 0; i < region.count; i++) {
        labels[i] = i;
        int y = runs[i].y - 1;
        while (precedes(runs[above].y, runs[above].right + reach - 1, y, runs[i].left))
            above++;
        for (int j = above; precedes(runs[j].y, runs[j].left, y, runs[i].right + reach); j++) {
            int a = root_of(labels, i), b = root_of(labels, j);
            labels[dp_max(a, b)] = dp_min(a, b);
        }
    }
    for (int i = 0; i < region.count; i++) /* a parent comes first, so is numbered already */
        labels[i] = labels[i] == i ? count++ : labels[labels[i]];
    return count;
}

typedef struct {
    int64_t area;
    int label, runs;
} tally;

static int largest_first(const void *first, const void *second)
{
    const tally *a = first, *b = second;
    return a->area != b->area ? (a->area < b->area ? 1 : -1) : a->label - b->label;
}

dp_pieces dp_region_pieces(dp_pool *pool, dp_region region, dp_joining joining)
{
    int *labels = dp_pool_take(pool, (size_t)region.count, sizeof *labels);
    if (!labels || region.count == 0)
        return (dp_pieces){0};
    int count = label_runs(region, joining, labels);
    tally *tallies = dp_pool_take(pool, (size_t)count, sizeof *tallies);
    int *ranks = dp_pool_take(pool, (size_t)count, sizeof *ranks);
    dp_run *runs = dp_pool_take(pool, (size_t)region.count, sizeof *runs);
    dp_region *list = dp_pool_take(pool, (size_t)count, sizeof *list);
    if (!tallies || !ranks || !runs || !list)
        return (dp_pieces){0};

    for (int i = 0; i < region.count; i++) {
        tally *piece = &tallies[labels[i]];
        piece->area += region.runs[i].right - region.runs[i].left;
        piece->label = labels[i];
        piece->runs++;
    }
    qsort(tallies, (size_t)count, sizeof *tallies, largest_first);
    for (int rank = 0; rank < count; runs += tallies[rank++].runs) {
        ranks[tallies[rank].label] = rank;
        list[rank] = (dp_region){runs, 0, tallies[rank].runs};
    }
    for (int i = 0; i < region.count; i++)
        dp_region_add(pool, &list[ranks[labels[i]]], region.runs[i]);
    return (dp_pieces){list, count};
}

dp_region dp_pieces_join(dp_pool *pool, dp_pieces pieces)
{
    if (pieces.count <= 1)
        return pieces.count ? pieces.list[0] : (dp_region){0};
    int half = pieces.count / 2;
    return dp_region_or(pool, dp_pieces_join(pool, (dp_pieces){pieces.list, half}),
                        dp_pieces_join(pool, (dp_pieces){pieces.list + half, pieces.count - half}));
}

dp_pieces dp_pieces_over(dp_pieces pieces, double area)
{
    int count = 0;
    while (count < pieces.count && dp_region_area(pieces.list[count]) >= area)
        count++;
    return (dp_pieces){pieces.list, count};
}

dp_region dp_pieces_meeting(dp_pool *pool, dp_pieces pieces, dp_region other)
{
    dp_pieces met = {pieces.list, 0};
    for (int i = 0; i < pieces.count; i++)
        if (dp_region_shared(pieces.list[i], other) > 0)
            met.list[met.count++] = pieces.list[i];
    return dp_pieces_join(pool, met);
}
