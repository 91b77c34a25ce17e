/* IMASHRIMP's 23 variables. Two classifiers check the technician's word on view and rostrum, their
 * answers choose one of four pose networks, and each variable is a distance between its points. */
#include "nets/species/morph.h"

#include <math.h>
#include <string.h>

#include "engine/base/fail.h"
#include "geometry/shape/plane.h"
#include "nets/runner_state.h"
#include "nets/species/lone_animal.h"
#include "regress/text.h"

/* The last seven spans are heights from the side, and widths from above. */
static const int SPANS[][2] = {{0, 8},   {1, 8},   {0, 1},   {1, 2},  {2, 3},   {3, 4},
                               {4, 5},   {5, 6},   {6, 7},   {9, 10}, {11, 12}, {13, 14},
                               {15, 16}, {17, 18}, {19, 20}, {21, 22}};
#define EACH_PART(letter)                                                                          \
    {letter "_head", 1}, {letter "_1seg", 1}, {letter "_2seg", 1}, {letter "_3seg", 1},            \
        {letter "_4seg", 1}, {letter "_5seg", 1},                                                  \
    {                                                                                              \
        letter "_6seg", 1                                                                          \
    }
static const dp_quantity VARIABLES[] = {
    {"total", 1}, {"abdomen", 1}, EACH_PART("l"), EACH_PART("h"), EACH_PART("w")};

static const double SURE_POINT = 0.3;

enum { POSE = 2, DETECTOR = POSE + 4, SEGMENTER }; /* after a classifier for each question */
static const char *const POSES[] = {"lateral-intact", "lateral-broken", "dorsal-intact",
                                    "dorsal-broken"};

static bool serves(const dp_model *model, int task)
{
    const dp_model_info *info = dp_model_describe(model);
    return info->class_count == 1 && strcasecmp(info->class_names[0], POSES[task - POSE]) == 0 &&
           info->keypoint_count == DP_LANDMARKS - (task - POSE) % 2;
}

static const dp_task TASKS[] = {
    {"a classifier of lateral and dorsal", DP_CLASSIFIER, .suits = dp_can_answer},
    {"a classifier of intact and broken", DP_CLASSIFIER, .suits = dp_can_answer},
    {"a pose network of class lateral-intact", DP_POSE_ESTIMATOR, serves, .on_demand = true},
    {"a pose network of class lateral-broken", DP_POSE_ESTIMATOR, serves, .on_demand = true},
    {"a pose network of class dorsal-intact", DP_POSE_ESTIMATOR, serves, .on_demand = true},
    {"a pose network of class dorsal-broken", DP_POSE_ESTIMATOR, serves, .on_demand = true},
    {"a detector", .role = DP_DETECTOR},
    {"a segmenter", .role = DP_SEGMENTER},
};

static dp_status check(const dp_networks *networks, dp_error *err)
{
    for (int task = POSE; task < DETECTOR; task++)
        if (networks->models[task] >= 0)
            return DP_OK;
    return dp_fail(
        err, DP_BAD_ARGUMENT,
        "it takes at least one pose network; `python -m decapod train vitpose` makes one");
}

static dp_status choose_network(const dp_scene *scene, dp_animal *shrimp, dp_runner **out,
                                dp_error *err)
{
    int answers[2];
    for (int question = DP_VIEW; question <= DP_ROSTRUM; question++)
        DP_TRY(dp_ask(scene, scene->networks->runners[question], question, shrimp,
                      &answers[question], err));
    shrimp->figure.variant = answers[DP_VIEW];
    int pose = 2 * answers[DP_VIEW] + answers[DP_ROSTRUM];
    DP_TRY(dp_networks_get(scene->networks, POSE + pose, out, err));
    if (!*out)
        return dp_fail(err, DP_BAD_DATA, "no model is a pose network for %s%s%s", POSES[pose],
                       *shrimp->doubt ? "; " : "", shrimp->doubt);
    return DP_OK;
}

/* A network for a broken rostrum lacks the first point. */
static void keep_points(const dp_keypoint *found, int count, const dp_image *photo,
                        dp_animal *shrimp)
{
    char unsure[100] = "";
    bool cut = false;
    for (int i = DP_LANDMARKS - count; i < DP_LANDMARKS; i++, found++) {
        dp_point at = shrimp->figure.points[i] = (dp_point){found->x, found->y};
        cut |= at.x < 1 || at.y < 1 || at.x > photo->width - 1 || at.y > photo->height - 1;
        if (found->score < SURE_POINT)
            dp_append(unsure, sizeof unsure, " ", dp_print_number(i + 1, 2).text);
    }
    if (cut)
        dp_doubt(shrimp, "a point is cut by the frame");
    if (*unsure)
        dp_doubt(shrimp, "unsure of points %s", unsure);
}

static dp_status find_points(const dp_scene *scene, dp_runner *network, dp_box box,
                             dp_animal *shrimp, dp_error *err)
{
    const dp_depth_map *map = scene->shot->depths;
    bool needs_depth = dp_check_subject(network, DP_SUBJECT_BOX, NULL) != DP_OK;
    dp_subject subject = {&box, .depths = needs_depth && map ? map->values : NULL};
    dp_objects seen;
    DP_TRY(dp_figure_reserve(&shrimp->figure, DP_LANDMARKS, err));
    DP_TRY(dp_examine(network, scene->photo, &subject, 0, &seen, err));
    if (seen.count)
        keep_points(seen.items->keypoints, network->model->info.keypoint_count, scene->photo,
                    shrimp);
    else
        dp_doubt(shrimp, "the pose network finds no points");
    dp_objects_free(&seen);
    return DP_OK;
}

static dp_point middle_of(const dp_point *points, int part)
{
    const dp_point *pair = &points[DP_PAIRS + 2 * part];
    return (dp_point){(pair[0].x + pair[1].x) / 2, (pair[0].y + pair[1].y) / 2};
}

/* A network that is given another photo's depths may follow them off the animal. */
static void hold_to_outline(dp_animal *shrimp)
{
    dp_figure *figure = &shrimp->figure;
    int astray = 0;
    for (int part = 0; part < DP_PARTS; part++)
        astray += !dp_outline_holds(&figure->outline, middle_of(figure->points, part));
    if (figure->outline.count && astray > 1)
        dp_doubt(shrimp,
                 "the points lie off the animal, as they do with another photo's depth map");
    dp_outline_free(&figure->outline); /* on an overlay it would hide the segments */
}

/* However a shrimp curls, its joints and its parts run the same way from one to the next. */
static bool is_tangled(const dp_point *points)
{
    for (int part = 1; part < DP_PARTS; part++) {
        const dp_point *joint = &points[DP_JOINTS + part];
        dp_point along = dp_minus(joint[0], joint[-1]);
        dp_point on = dp_minus(middle_of(points, part), middle_of(points, part - 1));
        if (dp_dot(along, dp_minus(joint[1], joint[0])) < 0 || dp_dot(along, on) < 0)
            return true;
    }
    return false;
}

static double *variable_of(int span, const dp_figure *figure, double *values)
{
    bool is_width = figure->variant == DP_DORSAL && SPANS[span][0] >= DP_PAIRS;
    return &values[span + (is_width ? DP_PARTS : 0)];
}

static void size_in_space(const dp_scene *scene, dp_animal *shrimp)
{
    double depths[DP_LANDMARKS], *values = shrimp->values + scene->layout->first_in_space;
    const dp_point *points = shrimp->figure.points;
    dp_stage_begin(scene->trace, "depth");
    bool placed = dp_landmark_depths(scene, shrimp, depths);
    for (int i = 0; i < DP_COUNT(SPANS) && placed; i++) {
        int from = SPANS[i][0], to = SPANS[i][1];
        *variable_of(i, &shrimp->figure, values) = dp_distance_in_space(
            scene->options->camera, points[from], depths[from], points[to], depths[to]);
    }
    for (int i = 0; i < DP_LANDMARKS && placed; i++)
        dp_note(scene->trace, "z", depths[i]);
    dp_stage_end(scene->trace, "depth", NULL, 0);
}

static void note_depths(const dp_scene *scene)
{
    const dp_depth_map *map = scene->shot->depths;
    const dp_intrinsics *camera = scene->options->camera;
    dp_stage_begin(scene->trace, "depth map");
    if (camera) {
        dp_note(scene->trace, "unit_mm", scene->options->depth_unit_mm);
        dp_note(scene->trace, "fx", camera->fx);
        dp_note(scene->trace, "fy", camera->fy);
        dp_note(scene->trace, "cx", camera->cx);
        dp_note(scene->trace, "cy", camera->cy);
        dp_note_bytes(scene->trace, camera->distortion, sizeof camera->distortion);
    }
    dp_stage_end(scene->trace, "depth map", map->values,
                 (size_t)map->width * map->height * sizeof *map->values);
}

static dp_status find(const dp_scene *scene, dp_animals *out, dp_error *err)
{
    dp_runner *const *runners = scene->networks->runners, *network;
    dp_box box;
    DP_TRY(dp_check_depths(scene, err));
    if (scene->shot->depths)
        note_depths(scene);
    DP_TRY(dp_find_lone_animal(scene, runners[runners[DETECTOR] ? DETECTOR : SEGMENTER], &box, out,
                               err));
    if (!out->count)
        return DP_OK;
    dp_note_animal(scene->trace, 0);
    dp_animal *shrimp = out->items;
    const dp_entry *entry = scene->shot->entry;
    if (entry && entry->doubt)
        dp_doubt(shrimp, "%s", entry->doubt);
    shrimp->kinds[DP_TAG] = entry ? entry->animal : NULL;

    DP_TRY(choose_network(scene, shrimp, &network, err));
    DP_TRY(find_points(scene, network, box, shrimp, err));
    hold_to_outline(shrimp);
    if (is_tangled(shrimp->figure.points))
        dp_doubt(shrimp, "the points are out of order");
    if (scene->shot->depths && !isnan(shrimp->figure.points[DP_JOINTS].x))
        size_in_space(scene, shrimp);
    return DP_OK;
}

static dp_status size(const dp_figure *figure, double *values, dp_error *err)
{
    (void)err;
    for (int i = 0; i < DP_COUNT(SPANS); i++)
        dp_span_lengths(figure, &SPANS[i], 1, variable_of(i, figure, values));
    return DP_OK;
}

const dp_species dp_morph = {
    .name = "morph",
    .kinds = {"view", "rostrum", "animal"},
    .quantities = VARIABLES,
    .quantity_count = DP_COUNT(VARIABLES),
    .headline = 1,
    .tasks = TASKS,
    .task_count = DP_COUNT(TASKS),
    .spans = SPANS,
    .span_count = DP_COUNT(SPANS),
    .takes_depths = true,
    .check = check,
    .find = find,
    .size = size,
};
