/* The search runs on a thumbnail: a plain patch is taken for the ground, and each thing that
 * covers it is cut out at full resolution with a threshold of its own. A thing that is itself
 * a plain surface, such as a tray on a table, is searched in turn. */
#include "geometry/threshold/threshold.h"

#include "engine/base/exact.h"
#include "geometry/photo/container.h"
#include "geometry/shape/hull.h"
#include "geometry/shape/morphology.h"
#include "geometry/threshold/body.h"
#include "geometry/threshold/findings.h"
#include "geometry/threshold/things.h"

enum { MOST_GROUNDS = 12, LEAST_FOOTPRINT = 6 };

/* Parts of the picture's area. */
static const double LEAST_GROUND = 0.1, LEAST_TRAY = 0.25, SURELY_TRAY = 0.35, SURELY_DISH = 0.5;
static const double LIKE_PLATE = 0.75; /* overlap over union, with room for legs */

typedef struct {
    dp_pool pool;
    const dp_image *photo;
    dp_build build;
    const dp_point *plate;
    dp_thumbnail thumbnail;
    double frame_area;  /* the thumbnail's */
    dp_region searched; /* the fields whose search is over */
    dp_region seen;     /* the grounds themselves */
    int grounds;
    dp_findings found;
} search;

typedef struct {
    dp_ground ground;
    dp_region field;   /* in the photo's pixels */
    const char *doubt; /* falls on all that is found here */

} surface;

static void cut_out(search *s, const surface *on, dp_region footprint)
{
    dp_pool pool = {0};
    dp_silhouette silhouette = dp_silhouette_cut(&pool, s->photo, &on->ground, footprint);
    dp_body body = dp_body_of(&pool, silhouette.shape, s->build);
    dp_evidence evidence = {&silhouette,   body.brush,
                            on->field,     dp_max(s->photo->width, s->photo->height),
                            &s->thumbnail, s->build};
    int first = s->found.count;
    for (int i = 0; i < body.pieces.count && s->found.count < DP_MOST_FINDINGS; i++)
        dp_findings_add(&s->pool, &s->found, body.pieces.list[i],
                        dp_verdict_on(&pool, body.pieces.list[i], &evidence));
    if (s->found.count > first + 1)
        dp_findings_doubt(&s->found, first, "in pieces or touching something");
    dp_pool_close_into(&pool, &s->pool);
}

static bool mostly_in(dp_region part, dp_region whole)
{
    return dp_region_shared(part, whole) > dp_region_area(part) / 2;
}

static void search_ground(search *s, dp_region patch, const char *doubt, double least_area);

/* The largest plain patch that makes up much of a thing and has not yet been a ground. */
static const dp_region *patch_on(const search *s, const dp_thing *thing)
{
    for (int i = 0; i < s->thumbnail.plain.count; i++) {
        const dp_region *patch = &s->thumbnail.plain.list[i];
        if (dp_region_shared(*patch, thing->solid) > 0.15 * thing->form.area &&
            !mostly_in(*patch, s->seen))
            return patch;
    }
    return NULL;
}

static bool is_plate(const search *s, const dp_thing *thing)
{
    dp_point corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = dp_advance((dp_point){0, 0}, s->plate[i], 1.0 / s->thumbnail.factor);
    double shared = 0;
    for (const dp_run *run = thing->solid.runs; run < thing->solid.runs + thing->solid.count; run++)
        for (int x = run->left; x < run->right; x++)
            shared += dp_convex_holds((dp_polygon){corners, 4}, (dp_point){x + 0.5, run->y + 0.5});
    double either = thing->form.area + dp_polygon_area((dp_polygon){corners, 4}) - shared;
    return shared > LIKE_PLATE * either;
}

typedef enum { ANYTHING, CARRIER, TRAY } role;

/* Searches on top of a thing that could carry an animal. */
static role search_on_top(search *s, const surface *on, const dp_thing *thing)
{
    dp_form form = thing->form;
    double share = form.area / s->frame_area;
    bool large = share > LEAST_GROUND,
         oval = form.solidity > 0.95 && form.length < 1.8 * form.width;
    bool runs_out = large && dp_contact(&s->pool, thing->solid, on->ground.field) > form.width;
    bool plate = s->plate && is_plate(s, thing);
    bool flat = plate || dp_looks_made(form) || runs_out;
    const dp_region *patch = flat || (oval && large) ? patch_on(s, thing) : NULL;
    if (!patch)
        return ANYTHING;

    bool tray =
        plate || (flat && dp_fmax(form.area, dp_region_area(*patch)) > LEAST_TRAY * s->frame_area);
    int first = s->found.count;
    search_ground(s, *patch, tray ? NULL : "lies on a plate or label and may be print",
                  tray ? 0 : 0.02 * form.area);
    bool laden = s->found.count > first;
    if (tray && (plate || laden || runs_out || share > SURELY_TRAY))
        return TRAY;
    return laden || share > SURELY_DISH ? CARRIER : ANYTHING;
}

static void examine(search *s, const surface *on, const dp_thing *thing)
{
    role kind = search_on_top(s, on, thing);
    if (kind == TRAY)
        return;
    int first = s->found.count;
    cut_out(s, on, thing->footprint);
    if (thing->form.cornered) /* the opening may have taken the corners off */
        dp_findings_doubt(&s->found, first, DP_CORNERED);
    if (thing->maybe_claw)
        dp_findings_doubt(&s->found, first, "joined to something larger");
    dp_findings_doubt(&s->found, first, kind == CARRIER ? "may be a dish or plate" : on->doubt);
}

static void search_ground(search *s, dp_region patch, const char *doubt, double least_area)
{
    dp_pool *pool = &s->pool;
    if (s->grounds++ >= MOST_GROUNDS)
        return;
    surface on = {.ground = dp_ground_from(pool, &s->thumbnail, patch)};
    dp_region frame =
        dp_region_of_window(pool, (dp_window){0, 0, s->photo->width, s->photo->height});
    on.field = dp_region_and(pool, dp_magnify(pool, on.ground.field, s->thumbnail.factor), frame);
    on.doubt = on.ground.plain ? doubt : DP_CLUTTERED;
    s->seen = dp_region_or(pool, s->seen, on.ground.seen);

    dp_pieces covers = dp_region_pieces(pool, on.ground.covered, DP_BY_CORNERS);
    covers = dp_pieces_over(covers, dp_fmax(least_area, LEAST_FOOTPRINT));
    for (int i = 0; i < covers.count && s->found.count < DP_MOST_FINDINGS; i++) {
        if (mostly_in(covers.list[i], s->searched))
            continue;
        dp_things things = dp_things_in(pool, covers.list[i], s->build);
        for (int k = 0; k < things.count; k++)
            examine(s, &on, &things.list[k]);
    }
    s->searched = dp_region_or(pool, s->searched, on.ground.field);
}

/* The patch that spreads widest goes first, as the others may lie on it. */
static void search_photo(search *s)
{
    dp_pieces patches = s->thumbnail.plain;
    int widest = 0;
    double most = 0;
    for (int i = 0; i < patches.count; i++) {
        double spread = dp_region_area(dp_fill_hull(&s->pool, patches.list[i]));
        if (spread > most && dp_region_area(patches.list[i]) > 0.02 * s->frame_area) {
            most = spread;
            widest = i;
        }
    }
    if (most < LEAST_TRAY * s->frame_area || s->pool.failed) {
        dp_window frame = {0, 0, s->thumbnail.image.width, s->thumbnail.image.height};
        search_ground(s, patches.count ? patches.list[0] : dp_region_of_window(&s->pool, frame),
                      DP_CLUTTERED, 0);
        return;
    }
    search_ground(s, patches.list[widest], NULL, 0);
    patches = dp_pieces_over(patches, LEAST_GROUND * s->frame_area);
    for (int i = 0; i < patches.count; i++)
        if (!mostly_in(patches.list[i], s->searched))
            search_ground(s, patches.list[i], NULL, 0);
}

dp_status dp_threshold_find(const dp_image *photo, dp_build build, const dp_point *plate,
                            dp_blob **blobs, int *count, dp_error *err)
{
    *blobs = NULL;
    *count = 0;
    if (dp_container_check_size(photo->width, photo->height, err) != DP_OK)
        return DP_BAD_ARGUMENT;
    search s = {.photo = photo, .build = build, .plate = plate};
    s.thumbnail = dp_thumbnail_make(&s.pool, photo);
    s.frame_area = (double)s.thumbnail.image.width * s.thumbnail.image.height;
    search_photo(&s);
    *count = dp_findings_publish(&s.pool, &s.found, blobs);
    return dp_pool_close(&s.pool, err);
}
