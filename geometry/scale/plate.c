/* Each plain patch of the thumbnail is boxed in by four lines, which then snap to the edges in the
 * photo itself. What comes out must be a square in perspective. */
#include "geometry/scale/plate.h"

#include "engine/base/fail.h"
#include "geometry/threshold/thumbnail.h"

enum { MOST_PATCHES = 64, VIVID = 60 };
static const double MOST_ASPECT = 1.12;

/* A patch stops this far short of its edge, in the thumbnail's pixels. */
static const double INSET = 2.5, REACH = 3.5;

typedef struct {
    dp_quad quad;
    bool vivid;
} square;

static dp_polygon hull_of(dp_pool *pool, dp_region patch, int factor)
{
    dp_polygon ends = {dp_pool_take(pool, 2 * (size_t)patch.count, sizeof(dp_point)), 0};
    for (const dp_run *run = patch.runs; ends.points && run < patch.runs + patch.count; run++) {
        ends.points[ends.count++] = (dp_point){run->left * factor, (run->y + 0.5) * factor};
        ends.points[ends.count++] = (dp_point){run->right * factor, (run->y + 0.5) * factor};
    }
    return dp_convex_hull(pool, ends);
}

static bool is_vivid(const dp_image *small, dp_region patch)
{
    int vivid = 0;
    for (const dp_run *run = patch.runs; run < patch.runs + patch.count; run++) {
        const uint8_t *rgb = dp_image_at(small, (run->left + run->right) / 2, run->y);
        int most = dp_max(rgb[0], dp_max(rgb[1], rgb[2]));
        vivid += most - dp_min(rgb[0], dp_min(rgb[1], rgb[2])) >= VIVID;
    }
    return 2 * vivid > patch.count;
}

static bool find_edges(dp_pool *pool, const dp_image *photo, int factor, dp_region patch,
                       dp_quad *out)
{
    if (!dp_quad_around(hull_of(pool, patch, factor), out))
        return false;
    dp_point centre = dp_quad_centre(out);
    for (dp_point *corner = out->corners; corner < out->corners + 4; corner++)
        *corner = dp_advance(*corner, dp_unit(dp_minus(*corner, centre)), INSET * sqrt(2) * factor);
    /* The second time, no probe strays past a corner. */
    return dp_quad_snap(photo, REACH * factor + 2, out) && dp_quad_snap(photo, factor + 4, out);
}

/* A ring of legs, or a printed line, can part one plate into patches with the same edges. */
static bool is_known(const square *squares, int count, const dp_quad *quad)
{
    double area = dp_polygon_area((dp_polygon){(dp_point *)quad->corners, 4});
    for (const square *other = squares; other < squares + count; other++) {
        dp_point apart = dp_minus(dp_quad_centre(&other->quad), dp_quad_centre(quad));
        double its_area = dp_polygon_area((dp_polygon){(dp_point *)other->quad.corners, 4});
        if (dp_dot(apart, apart) < 1e-4 * area && fabs(its_area - area) < 0.01 * area)
            return true;
    }
    return false;
}

static dp_status choose(const square *squares, int count, bool oblong, dp_quad *out, dp_error *err)
{
    int vivid = 0;
    for (int i = 0; i < count; i++) {
        vivid += squares[i].vivid;
        if (i == 0 || squares[i].vivid)
            *out = squares[i].quad;
    }
    if (count == 1 || vivid == 1)
        return DP_OK;
    if (count)
        return dp_fail(err, DP_BAD_DATA, "%d squares could each be the plate",
                       vivid ? vivid : count);
    return dp_fail(err, DP_BAD_DATA, "no square plate found: %s",
                   oblong ? "the only shape with four straight edges is oblong"
                          : "it must be of one colour, with over half of each edge in view");
}

dp_status dp_plate_find(const dp_image *photo, dp_quad *out, dp_error *err)
{
    dp_pool pool = {0};
    dp_thumbnail small = dp_thumbnail_make(&pool, photo);
    square squares[MOST_PATCHES];
    int count = 0;
    bool oblong = false;
    for (int i = 0; i < dp_min(small.plain.count, MOST_PATCHES); i++) {
        dp_quad quad;
        if (!find_edges(&pool, photo, small.factor, small.plain.list[i], &quad))
            continue;
        if (dp_quad_least_aspect(&quad, photo->width, photo->height) > MOST_ASPECT)
            oblong = true;
        else if (!is_known(squares, count, &quad))
            squares[count++] = (square){quad, is_vivid(&small.image, small.plain.list[i])};
    }
    DP_TRY(dp_pool_close(&pool, err));
    return choose(squares, count, oblong, out, err);
}
