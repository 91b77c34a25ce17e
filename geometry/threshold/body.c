#include "geometry/threshold/body.h"

#include "geometry/shape/morphology.h"

/* A tapering end is as thick as the brush where the opening cuts it, so a finer brush still fits
 * into much of it. This leaves only the other parts in the list. */
static dp_pieces not_tapering(dp_pool *pool, dp_pieces parts, dp_region shape, int brush)
{
    dp_region finer = dp_open(pool, shape, brush / 2);
    dp_pieces others = {parts.list, 0};
    for (int i = 0; i < parts.count; i++)
        if (dp_region_shared(parts.list[i], finer) < 0.4 * dp_region_area(parts.list[i]))
            others.list[others.count++] = parts.list[i];
    return others;
}

/* An opening also blunts tips and corners. So of what it takes away, only that stays away which
 * reaches far from the body. */
static dp_region without_limbs(dp_pool *pool, dp_region shape, int brush, dp_build build)
{
    dp_region core = dp_erode(pool, shape, brush), opened = dp_dilate(pool, core, brush);
    dp_region taken = dp_region_minus(pool, shape, opened);
    dp_region far = dp_region_minus(pool, taken, dp_dilate(pool, core, brush * 5 / 2 + 1));
    dp_pieces parts = dp_region_pieces(pool, taken, DP_BY_CORNERS);
    if (build == DP_SLENDER)
        parts = not_tapering(pool, parts, shape, brush);
    return dp_region_minus(pool, shape, dp_pieces_meeting(pool, parts, far));
}

/* A claw is small and short beside the body, and lies near it. */
static dp_pieces without_claws(dp_pieces pieces, int radius)
{
    if (pieces.count < 2)
        return pieces;
    double area = dp_region_area(pieces.list[0]);
    dp_window reach = dp_window_grow(dp_region_bounds(pieces.list[0]), 3 * radius);
    dp_pieces kept = {pieces.list, 1};
    for (int i = 1; i < pieces.count; i++) {
        double share = dp_region_area(pieces.list[i]) / area;
        bool near = dp_window_area(dp_window_overlap(dp_region_bounds(pieces.list[i]), reach)) > 0;
        if (share > (near ? 0.3 : 0.08))
            kept.list[kept.count++] = pieces.list[i];
    }
    return kept;
}

dp_body dp_body_of(dp_pool *pool, dp_region silhouette, dp_build build)
{
    const double speck = 0.002, highlight = 0.3; /* the largest holes, as parts of the area */
    dp_body body = {0};
    int radius = 0;
    dp_region shape = dp_fill_holes(pool, silhouette, speck * dp_region_area(silhouette)), kept;

    /* A highlight makes the body seem thinner than it is. But it cannot be told from a gap between
     * crossed legs until they are gone, so then it is filled and the brush chosen again. */
    for (int pass = 0; pass < 2; pass++) {
        radius = dp_inner_radius(pool, shape);
        body.brush = dp_max(1, (radius * 3 + 5) / 10);
        dp_region holed = without_limbs(pool, shape, body.brush, build);
        double area = dp_region_area(holed);
        kept = dp_fill_holes(pool, holed, highlight * area);
        if (dp_region_area(kept) == area)
            break;
        shape = dp_region_or(pool, shape, kept);
    }
    body.pieces = without_claws(dp_region_pieces(pool, kept, DP_BY_CORNERS), radius);
    return body;
}
