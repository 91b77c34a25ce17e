/* Crab carapace size: six keypoints for each crab, and three distances between them. The four
 * points on the rim look alike, so the eyes vouch for which is which. */
#include "nets/species/crab.h"

#include "engine/base/fail.h"
#include "geometry/shape/plane.h"
#include "regress/text.h"

enum { LEFT_EYE, RIGHT_EYE, LEFT_SIDE, RIGHT_SIDE, FRONT, BEHIND, POINTS };
static const char *const NAMES[POINTS][5] = {
    {"left eye", "left-eye"},
    {"right eye", "right-eye"},
    {"left side", "left-side"},
    {"right side", "right-side"},
    {"front", "front-side", "front side"},
    {"rear", "behind", "behind-side", "behind side"},
};
static const int SPANS[][2] = {{LEFT_SIDE, RIGHT_SIDE}, {FRONT, BEHIND}, {LEFT_EYE, RIGHT_EYE}};
static const dp_quantity QUANTITIES[] = {
    {"score", 0}, {"carapace_width", 1}, {"carapace_length", 1}, {"eye_span", 1}};

static const double SURE_POINT = 0.5;
static const double ALIGNED = 0.866; /* the cosine of 30 degrees */

static bool has_six_points(const dp_model *model, int task)
{
    (void)task;
    return dp_model_describe(model)->keypoint_count == POINTS;
}

static const dp_task POSE = {"a pose network with the crab's six keypoints", DP_POSE_ESTIMATOR,
                             has_six_points, .required = true};

/* The width runs along the line of the eyes, the length across it, and the eyes lie ahead. */
static bool eyes_agree(const dp_point *at)
{
    dp_point eyes = dp_minus(at[RIGHT_EYE], at[LEFT_EYE]), line = dp_unit(eyes);
    dp_point across = dp_minus(at[RIGHT_SIDE], at[LEFT_SIDE]);
    double width = dp_length(across);
    dp_point ahead = dp_minus(at[FRONT], at[BEHIND]);
    dp_point to_eyes =
        dp_minus(dp_advance(at[LEFT_EYE], eyes, 0.5), dp_advance(at[BEHIND], ahead, 0.5));
    return dp_length(eyes) > 0 && width > dp_length(eyes) &&
           dp_dot(line, across) > ALIGNED * width &&
           fabs(dp_cross(line, dp_unit(ahead))) > ALIGNED &&
           dp_dot(dp_unit(to_eyes), dp_unit(ahead)) > ALIGNED;
}

/* By name if the model has the paper's six, as labelling tools sort them; else by place. */
static void order_points(const char *const *names, int *order)
{
    int named = 0;
    for (int point = 0; point < POINTS; point++)
        for (int i = 0; i < POINTS; i++)
            if (dp_name_among(names[i], NAMES[point]))
                order[point] = i, named |= 1 << point;
    for (int point = 0; point < POINTS && named != (1 << POINTS) - 1; point++)
        order[point] = point;
}

dp_status dp_crab_from(const dp_object *seen, const char *const *names, const dp_image *photo,
                       dp_animal *crab, dp_error *err)
{
    int order[POINTS] = {0};
    order_points(names, order);
    DP_TRY(dp_figure_reserve(&crab->figure, POINTS, err));
    crab->values[0] = seen->score;
    crab->box = seen->box;
    for (int i = 0; i < POINTS; i++) {
        dp_keypoint at = seen->keypoints[order[i]];
        crab->figure.points[i] = (dp_point){at.x, at.y};
        crab->point_names[i] = names[order[i]];
        if (at.x < 1 || at.y < 1 || at.x > photo->width - 1.0 || at.y > photo->height - 1.0)
            dp_doubt(crab, "the %s is cut by the frame", NAMES[i][0]);
        else if (at.score < SURE_POINT)
            dp_doubt(crab, "unsure of the %s", NAMES[i][0]);
    }
    if (!eyes_agree(crab->figure.points))
        dp_doubt(crab, "the eyes disagree with the carapace's orientation");
    if (seen->score < DP_SURE_SCORE)
        dp_doubt(crab, "low score");
    return DP_OK;
}

static dp_status find(const dp_scene *scene, dp_animals *out, dp_error *err)
{
    dp_objects seen;
    dp_runner *network = scene->networks->runners[0];
    const dp_model_info *model = dp_networks_describe(scene->networks, 0);
    dp_suppress_across_classes(network);
    DP_TRY(dp_detect(network, scene->photo, DP_MODELS_OWN_SCORE, &seen, err));
    dp_status status = dp_animals_reserve(out, seen.count, err);
    for (int i = 0; i < seen.count && status == DP_OK; i++)
        status = dp_crab_from(&seen.items[i], model->keypoint_names, scene->photo,
                              &out->items[out->count++], err);
    dp_objects_free(&seen);
    return status;
}

static dp_status size(const dp_figure *figure, double *values, dp_error *err)
{
    (void)err;
    dp_span_lengths(figure, SPANS, DP_COUNT(SPANS), values + 1);
    return DP_OK;
}

const dp_species dp_crab = {
    .name = "crab",
    .quantities = QUANTITIES,
    .quantity_count = DP_COUNT(QUANTITIES),
    .headline = 1,
    .tasks = &POSE,
    .task_count = 1,
    .spans = SPANS,
    .span_count = DP_COUNT(SPANS),
    .find = find,
    .size = size,
};
