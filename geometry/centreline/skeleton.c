#include "geometry/centreline/skeleton.h"

#include "geometry/centreline/thinning.h"

/* A shape is thinned on a grid on which it is about this thick, so the cost is the same at any
 * resolution. */
enum { CELLS_ACROSS = 6 };
enum { LONGEST_SPUR = 18 }; /* pixels, or a fifth of the path if that is more */

/* A cell takes the pixel at its top left corner. An empty ring of cells lies round them. */
static dp_mask sampled(dp_pool *pool, dp_region shape, int cell)
{
    dp_window box = dp_region_bounds(shape);
    dp_mask grid = {box.left - cell, box.top - cell, dp_divide_up(box.right - box.left, cell) + 2,
                    dp_divide_up(box.bottom - box.top, cell) + 2, NULL};
    grid.pixels = dp_pool_take(pool, (size_t)grid.width * grid.height, 1);
    for (const dp_run *run = shape.runs; grid.pixels && run < shape.runs + shape.count; run++) {
        uint8_t *row = grid.pixels + (size_t)((run->y - grid.y) / cell) * grid.width;
        int end = (run->y - grid.y) % cell ? 0 : dp_divide_up(run->right - grid.x, cell);
        for (int x = dp_divide_up(run->left - grid.x, cell); x < end; x++)
            row[x] = 1;
    }
    return grid;
}

typedef struct {
    int x, y, parent;
    double distance; /* from the root */
    int branch;      /* the length of the longest that leaves the main path here */
} node;

typedef struct {
    node *nodes; /* each after its parent */
    int count, farthest;
} tree;

/* Breadth first, over the cells that hold `colour`; it leaves them one higher. */
static void grow(const dp_mask *grid, int x, int y, int colour, tree *t)
{
    t->nodes[0] = (node){.x = x, .y = y};
    t->count = 1, t->farthest = 0;
    grid->pixels[(size_t)y * grid->width + x]++;
    for (int i = 0; i < t->count; i++) {
        node from = t->nodes[i];
        if (from.distance > t->nodes[t->farthest].distance)
            t->farthest = i;
        for (int k = 0; k < 9; k++) {
            int dx = k % 3 - 1, dy = k / 3 - 1;
            uint8_t *cell = &grid->pixels[(size_t)(from.y + dy) * grid->width + from.x + dx];
            if (*cell != colour)
                continue;
            ++*cell;
            double step = dx && dy ? M_SQRT2 : 1;
            t->nodes[t->count++] = (node){from.x + dx, from.y + dy, i, from.distance + step, 0};
        }
    }
}

/* The farthest cell from any is one end of the longest path, and the farthest from that is the
 * other. This leaves every spur along the way behind. */
static tree longest_path(dp_pool *pool, const dp_mask *grid)
{
    tree t = {dp_pool_take(pool, dp_mask_area(grid), sizeof(node)), 0, 0};
    node end = {0};
    for (int y = 0; t.nodes && y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            if (grid->pixels[(size_t)y * grid->width + x] != 1)
                continue;
            grow(grid, x, y, 1, &t);
            if (t.nodes[t.farthest].distance >= end.distance)
                end = t.nodes[t.farthest];
        }
    }
    if (t.count)
        grow(grid, end.x, end.y, 2, &t);
    return t;
}

static void measure_branches(const tree *t)
{
    for (int i = t->count - 1, on_path = t->farthest; i > 0; i--) {
        node *parent = &t->nodes[t->nodes[i].parent];
        if (i == on_path)
            on_path = t->nodes[i].parent;
        else
            parent->branch = dp_max(parent->branch, t->nodes[i].branch + 1);
    }
}

/* The longest path prefers a spur to a shorter true end. So an end that turns aside at a fork is
 * cut off; this says how many points it has. `way` leads inwards from it. */
static int spur_at(const dp_point *end, const bool *forks, int way, int count, int longest)
{
    const double cos_20 = 0.94;
    for (int i = dp_min(longest, count - 2); i > 0; i--) {
        dp_point fork = end[way * i];
        dp_point in = dp_minus(fork, end[way * dp_min(i + CELLS_ACROSS, count - 1)]);
        dp_point out = dp_minus(end[way * dp_max(i - CELLS_ACROSS, 0)], fork);
        if (forks[way * i] && dp_dot(dp_unit(in), dp_unit(out)) < cos_20)
            return dp_min(i + 3, count / 2 - 2);
    }
    return 0;
}

static dp_curve without_spurs(dp_pool *pool, const tree *t, int cell, bool is_line)
{
    dp_point *points = dp_pool_take(pool, (size_t)t->count, sizeof *points);
    bool *forks = dp_pool_take(pool, (size_t)t->count, sizeof *forks);
    if (!points || !forks || !t->count)
        return (dp_curve){0};
    measure_branches(t);
    int count = 0;
    for (int i = t->farthest, last = -1; i != last; last = i, i = t->nodes[i].parent) {
        forks[count] = t->nodes[i].branch >= 2;
        points[count++] = (dp_point){t->nodes[i].x, t->nodes[i].y};
    }
    int longest = !is_line ? 0 : dp_min(dp_max(count / 5, LONGEST_SPUR / cell), count / 2 - 2);
    int head = spur_at(points, forks, 1, count, longest);
    int tail = spur_at(points + count - 1, forks + count - 1, -1, count, longest);
    return (dp_curve){points + head, count - head - tail};
}

dp_curve dp_skeleton_path(dp_pool *pool, dp_region shape, double thickness, bool is_line)
{
    int cell = dp_max(1, (int)(thickness / CELLS_ACROSS));
    dp_mask grid = sampled(pool, shape, cell);
    pool->failed |= grid.pixels && dp_thin(&grid, DP_KEEPING_DIAGONALS, NULL) != DP_OK;
    if (!grid.pixels || pool->failed)
        return (dp_curve){0};
    tree t = longest_path(pool, &grid);
    dp_curve path = without_spurs(pool, &t, cell, is_line);
    for (int i = 0; i < path.count; i++)
        path.points[i] = dp_advance((dp_point){grid.x + 0.5, grid.y + 0.5}, path.points[i], cell);
    return path;
}
