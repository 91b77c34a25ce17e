/* Shrimp length by two segmentations: a mask for each shrimp, then its centreline, which is thinned
 * to a curve and measured. Without the second network, the curve comes from the mask itself. */
#include <string.h>

#include "engine/base/fail.h"
#include "geometry/centreline/curve.h"
#include "geometry/centreline/taper.h"
#include "geometry/shape/hull.h"
#include "nets/detect.h"
#include "nets/species/silhouettes.h"

enum { SEGMENTER, TRACER };
static const dp_task TASKS[] = {{"a segmenter", .role = DP_SEGMENTER},
                                {"a centreline network", .role = DP_LINE_TRACER, .follows = true}};
static const dp_quantity QUANTITIES[] = {{"score", 0}, {"length", 1}, {"area", 2}};

static dp_status thin(const dp_scene *scene, const dp_mask *shape, bool thresholded,
                      dp_centreline *line, dp_error *err)
{
    dp_stage_begin(scene->trace, "thinning");
    dp_status status = dp_centreline_trace(shape, line, err);
    if (thresholded)
        dp_taper_follow(scene->photo, shape, line);
    dp_note(scene->trace, "length_px", line->length);
    dp_stage_end(scene->trace, "thinning", line->points, sizeof line->points);
    return status;
}

static dp_status ask_network(const dp_scene *scene, dp_runner *tracer, const dp_mask *mask,
                             dp_animal *shrimp, dp_centreline *line, dp_error *err)
{
    dp_objects drawn;
    dp_subject subject = {.mask = mask};
    DP_TRY(dp_examine(tracer, scene->photo, &subject, DP_MODELS_OWN_SCORE, &drawn, err));
    dp_status status = drawn.count ? thin(scene, &drawn.items->mask, false, line, err) : DP_OK;
    dp_objects_free(&drawn);
    if (line->length == 0)
        dp_doubt(shrimp, "the network found no centreline, so the mask's is measured");
    else if (!dp_centreline_agrees(line, mask))
        dp_doubt(shrimp, "the centreline disagrees with the mask");
    return status;
}

static dp_status find_centreline(const dp_scene *scene, const dp_mask *mask, dp_animal *shrimp,
                                 dp_error *err)
{
    dp_runner *tracer = scene->networks->runners[TRACER];
    dp_centreline line = {0};
    if (tracer)
        DP_TRY(ask_network(scene, tracer, mask, shrimp, &line, err));
    if (line.length == 0)
        DP_TRY(thin(scene, mask, !scene->networks->runners[SEGMENTER], &line, err));
    if (line.doubt)
        dp_doubt(shrimp, "%s", line.doubt);
    if (line.length > 0) {
        DP_TRY(dp_figure_reserve(&shrimp->figure, DP_STATIONS, err));
        memcpy(shrimp->figure.points, line.points, sizeof line.points);
    }
    return DP_OK;
}

static dp_status find(const dp_scene *scene, dp_animals *out, dp_error *err)
{
    static const dp_silhouette_plan PLAN = {DP_SLENDER, .area_only = true, find_centreline};
    return dp_find_silhouettes(scene, scene->networks->runners[SEGMENTER], &PLAN, out, err);
}

static dp_status size(const dp_figure *figure, double *values, dp_error *err)
{
    (void)err;
    dp_curve line = {figure->points, figure->point_count};
    values[1] = line.count ? dp_curve_length(line) : NAN;
    values[2] = dp_polygon_area((dp_polygon){figure->outline.points, figure->outline.count});
    return DP_OK;
}

const dp_species dp_shrimp = {
    .name = "shrimp",
    .quantities = QUANTITIES,
    .quantity_count = DP_COUNT(QUANTITIES),
    .headline = 1,
    .tasks = TASKS,
    .task_count = DP_COUNT(TASKS),
    .find = find,
    .size = size,
};
