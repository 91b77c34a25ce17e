#include "geometry/threshold/things.h"

#include "geometry/shape/morphology.h"

static dp_thing thing_round(dp_pool *pool, dp_region footprint, dp_region part, dp_build build)
{
    dp_region solid = dp_fill_holes(pool, part, dp_region_area(part));
    return (dp_thing){
        .footprint = footprint, .solid = solid, .form = dp_form_of(pool, solid, build)};
}

/* A small part near a large one may be its claw. Puts the others first, and counts them. */
static int sort_out_claws(dp_pool *pool, dp_pieces parts, dp_form largest)
{
    if (parts.count < 2)
        return parts.count;
    double least_share = dp_looks_made(largest) ? 0.25 : 0.4;
    dp_pieces own = dp_pieces_over(parts, least_share * dp_region_area(parts.list[0]));
    dp_region reach = dp_dilate(pool, dp_pieces_join(pool, own), 3 * largest.radius);
    for (int i = own.count; i < parts.count; i++) {
        dp_region part = parts.list[i];
        if (dp_region_shared(part, reach) == 0) {
            parts.list[i] = parts.list[own.count];
            parts.list[own.count++] = part;
        }
    }
    return own.count;
}

dp_things dp_things_in(dp_pool *pool, dp_region cover, dp_build build)
{
    enum { WIDEST_BRUSH = 4, LONGEST_TIP = 14, CLEARANCE = 2 };
    dp_region filled = dp_fill_holes(pool, cover, 0.02 * dp_region_area(cover));
    int radius = dp_inner_radius(pool, filled), brush = dp_clamp(radius / 4, 1, WIDEST_BRUSH);
    if (build == DP_SLENDER && radius < 3) /* any brush might break the body itself */
        brush = 0;
    dp_pieces parts = dp_region_pieces(pool, dp_open(pool, filled, brush), DP_BY_CORNERS);
    dp_thing *list = dp_pool_take(pool, (size_t)parts.count + 1, sizeof *list);
    if (!list)
        return (dp_things){0};
    list[0] = (dp_thing){.footprint = cover};
    if (parts.count == 0)
        return (dp_things){list, 1};
    list[0] = thing_round(pool, cover, parts.list[0], build);
    bool made = dp_looks_made(list[0].form);
    parts = dp_pieces_over(parts, (made ? 0.005 : 0.05) * dp_region_area(parts.list[0]));
    int own = sort_out_claws(pool, parts, list[0].form);
    if (!made)
        parts.count = own; /* an animal's claws stay with it */

    if (parts.count == 1) { /* the far ends of antennae, and what they touch, do not matter */
        dp_window near =
            dp_window_grow(dp_region_bounds(list[0].solid), 2 * list[0].form.radius + LONGEST_TIP);
        list[0].footprint = dp_region_and(pool, cover, dp_region_of_window(pool, near));
        return (dp_things){list, 1};
    }

    dp_region taken = dp_dilate(pool, dp_pieces_join(pool, parts), CLEARANCE);
    for (int i = 0; i < parts.count; i++) {
        dp_region part = parts.list[i];
        if (i > 0)
            list[i] = thing_round(pool, cover, part, build);
        list[i].maybe_claw = i >= own;
        dp_region near =
            dp_dilate(pool, part, dp_min(list[i].form.radius + CLEARANCE, LONGEST_TIP));
        near = dp_region_and(pool, near, cover);
        dp_region others = dp_region_minus(pool, dp_region_and(pool, near, taken),
                                           dp_dilate(pool, part, CLEARANCE));
        list[i].footprint = dp_region_minus(pool, near, others);
    }
    return (dp_things){list, parts.count};
}
