/* Most landmarks lie on the animal's outline or on a thin tip, where a depth camera sees the table,
 * a steep flank or nothing. So depths are read only where the body is broad, and the rest follows
 * from its shape: it rests on the ground, and is widest at half its height. */
#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "geometry/depth/relief.h"
#include "geometry/shape/plane.h"
#include "nets/species/morph.h"

enum { MOST_UNSEEN = 3, MOST_FLAT = 1, LAST = DP_PARTS - 1 };
static const double NEAREST_MM = 50, FARTHEST_MM = 2000; /* beyond these, the unit must be wrong */

dp_status dp_check_depths(const dp_scene *scene, dp_error *err)
{
    const dp_intrinsics *camera = scene->options->camera;
    const dp_image *photo = scene->photo;
    if (camera && (camera->width != photo->width || camera->height != photo->height))
        return dp_fail(err, DP_BAD_DATA, "the intrinsics are for %dx%d photos, but this is %dx%d",
                       camera->width, camera->height, photo->width, photo->height);
    const dp_depth_map *map = scene->shot->depths;
    if (!map)
        return camera ? dp_fail(err, DP_BAD_DATA, "distances in space need a depth map") : DP_OK;
    return dp_depth_map_suits(map, photo, err);
}

typedef struct {
    dp_point middle, across;
    double span, crest; /* in pixels; a rise, or NaN */
} section;

static section section_of(const dp_relief *relief, const dp_point *pair)
{
    dp_point between = dp_minus(pair[1], pair[0]);
    section cut = {dp_advance(pair[0], between, 0.5), dp_unit(between), dp_length(between), NAN};
    for (int fifths = 1; fifths <= 2 && isnan(cut.crest); fifths++)
        cut.crest = dp_rise_near(relief, cut.middle, cut.span * fifths / 5);
    return cut;
}

static bool find_ground(const dp_depth_map *map, const dp_point *points, dp_relief *out)
{
    dp_point low = points[DP_JOINTS], high = low;
    for (const dp_point *p = points; p < points + DP_LANDMARKS; p++) {
        low = (dp_point){dp_fmin(low.x, p->x), dp_fmin(low.y, p->y)};
        high = (dp_point){dp_fmax(high.x, p->x), dp_fmax(high.y, p->y)};
    }
    return dp_relief_round(map, low, high, out);
}

/* Gives NULL, or what is wrong. A part as thick as it is wide rises by its span over the focal
 * length, so one that rises less than this is flat through any lens. */
static const char *cut_sections(const dp_relief *relief, const dp_point *points, section *cuts)
{
    int unseen = 0, flat = 0;
    for (int part = 0; part < DP_PARTS; part++) {
        section *cut = &cuts[part];
        *cut = section_of(relief, &points[DP_PAIRS + 2 * part]);
        unseen += isnan(cut->crest) != 0;
        flat += cut->crest < 0.1 * cut->span / dp_max(relief->map->width, relief->map->height);
    }
    if (flat > MOST_FLAT)
        return "the depth map does not show the animal where the photo does";
    return unseen > MOST_UNSEEN ? "the depth map has a hole over most of the animal" : NULL;
}

/* For a part in a hole, that of the nearest part that is not. */
static double crest_near(const section *cuts, int part)
{
    double crest = NAN;
    for (int away = 0; isnan(crest); away++)
        crest = dp_fmax(cuts[dp_max(part - away, 0)].crest, cuts[dp_min(part + away, LAST)].crest);
    return crest;
}

/* From the side, some label the joints along the back and some along the flank. */
static double joint_rise(const dp_relief *relief, const section *cut, double crest, dp_point joint)
{
    if (fabs(dp_dot(dp_minus(joint, cut->middle), cut->across)) > 0.3 * cut->span)
        return crest / 2;
    double read = dp_rise_near(relief, joint, cut->span / 5);
    return read > crest / 2 ? read : crest;
}

static void find_rises(const dp_relief *relief, const section *cuts, const dp_figure *figure,
                       double *rises)
{
    bool from_above = figure->variant == DP_DORSAL;
    for (int part = 0; part < DP_PARTS; part++) {
        double crest = crest_near(cuts, part);
        rises[DP_PAIRS + 2 * part] = rises[DP_PAIRS + 2 * part + 1] = crest / 2;
        section cut = cuts[part];
        if (from_above) /* every joint is on the crest */
            cut.across = (dp_point){0};
        rises[DP_JOINTS + part] = joint_rise(relief, &cut, crest, figure->points[DP_JOINTS + part]);
    }
    /* Both tips carry on the line of the back. */
    rises[DP_ROSTRUM_TIP] = rises[from_above ? DP_JOINTS : DP_PAIRS];
    rises[DP_TELSON_TIP] = rises[from_above ? DP_JOINTS + LAST : DP_PAIRS + 2 * LAST];
}

bool dp_landmark_depths(const dp_scene *scene, dp_animal *animal, double depths[DP_LANDMARKS])
{
    const dp_point *points = animal->figure.points;
    dp_relief relief;
    section cuts[DP_PARTS];
    const char *fault = NULL;
    if (find_ground(scene->shot->depths, points, &relief))
        fault = cut_sections(&relief, points, cuts);
    else if (scene->options->camera)
        fault = "the depth map has too little of the ground round the animal";
    if (fault)
        dp_doubt(animal, "%s", fault);
    if (fault || !scene->options->camera)
        return false;

    double rises[DP_LANDMARKS];
    find_rises(&relief, cuts, &animal->figure, rises);
    for (int i = 0; i < DP_LANDMARKS; i++)
        depths[i] = dp_depth_of_rise(&relief, points[i], rises[i]) * scene->options->depth_unit_mm;
    dp_note(scene->trace, "distance_mm", depths[DP_JOINTS]);
    if (depths[DP_JOINTS] >= NEAREST_MM && depths[DP_JOINTS] <= FARTHEST_MM)
        return true;
    dp_doubt(animal, "the depth unit puts the animal %.0f mm from the camera", depths[DP_JOINTS]);
    return false;
}
