#include "nets/species/lone_animal.h"

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "geometry/shape/plane.h"
#include "nets/species/silhouettes.h"

static const char CROWDED[] = "there is more than one animal";

/* The threshold may lose what is thin, such as a rostrum; this share of the body makes up for it.
 */
static const double MARGIN = 0.12;

static dp_status by_detector(const dp_scene *scene, dp_runner *detector, dp_box *box,
                             dp_animals *out, dp_error *err)
{
    dp_objects seen;
    DP_TRY(dp_animals_reserve(out, 1, err));
    DP_TRY(dp_detect(detector, scene->photo, DP_MODELS_OWN_SCORE, &seen, err));
    if ((out->count = seen.count > 0))
        *box = seen.items->box;
    if (seen.count > 0 && seen.items->score < DP_SURE_SCORE)
        dp_doubt(out->items, "low score");
    if (seen.count > 1 && seen.items[1].score >= DP_SURE_SCORE)
        dp_doubt(out->items, CROWDED);
    dp_objects_free(&seen);
    return DP_OK;
}

static dp_box box_round(const dp_outline *outline)
{
    dp_point low = {INFINITY, INFINITY}, high = {0, 0};
    for (const dp_point *p = outline->points; p < outline->points + outline->count; p++) {
        low = (dp_point){dp_fmin(low.x, p->x), dp_fmin(low.y, p->y)};
        high = (dp_point){dp_fmax(high.x, p->x), dp_fmax(high.y, p->y)};
    }
    dp_point sides = dp_minus(high, low);
    low = dp_advance(low, sides, -MARGIN);
    high = dp_advance(high, sides, MARGIN);
    return (dp_box){(float)low.x, (float)low.y, (float)high.x, (float)high.y};
}

static dp_status by_threshold(const dp_scene *scene, dp_box *box, dp_animals *out, dp_error *err)
{
    DP_TRY(dp_find_silhouettes(scene, NULL, &(dp_silhouette_plan){.build = DP_SLENDER}, out, err));
    if (!out->count)
        return DP_OK;
    *box = box_round(&out->items->figure.outline);
    if (out->count > 1 && !*out->items[1].doubt) /* a ruler or a label is doubted */
        dp_doubt(out->items, CROWDED);
    while (out->count > 1)
        dp_figure_free(&out->items[--out->count].figure);
    return DP_OK;
}

dp_status dp_find_lone_animal(const dp_scene *scene, dp_runner *detector, dp_box *box,
                              dp_animals *out, dp_error *err)
{
    return detector ? by_detector(scene, detector, box, out, err)
                    : by_threshold(scene, box, out, err);
}
