#include "nets/watch/sight.h"

#include <math.h>
#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "geometry/shape/plane.h"
#include "regress/text.h"

static const double SAME_THING = 0.6; /* intersection over union */

static const char *const POINTS[DP_HIP_POINTS] = {"x1", "x2", "y1", "y2"};
enum { DETECTOR, HIPS };

static int index_of(const char *name, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (dp_same_name(name, names[i]))
            return i;
    return -1;
}

/* Whether the model has the names that its task needs. */
static bool find_names(const dp_model *model, int task, dp_sight *out)
{
    const dp_model_info *info = dp_model_describe(model);
    if (task == HIPS) {
        for (int i = 0; i < DP_HIP_POINTS; i++)
            out->points[i] = index_of(POINTS[i], info->keypoint_names, info->keypoint_count);
        return out->points[0] >= 0 && out->points[1] >= 0;
    }
    out->normal = index_of("normal", info->class_names, info->class_count);
    out->stress = index_of("stress", info->class_names, info->class_count);
    out->exoskeleton = index_of("exoskeleton", info->class_names, info->class_count);
    return out->normal >= 0 && out->stress >= 0 && out->exoskeleton >= 0;
}

static bool suits(const dp_model *model, int task)
{
    return find_names(model, task, &(dp_sight){0});
}

dp_status dp_sight_open(const dp_watch_options *options, dp_sight *out, dp_error *err)
{
    static const dp_task TASKS[] = {
        [DETECTOR] = {"a detector of the classes normal, stress and exoskeleton", DP_DETECTOR,
                      suits, .required = true},
        [HIPS] = {"a pose network with the hip points x1 and x2", DP_POSE_ESTIMATOR, suits},
    };
    dp_networks *networks = &out->networks;
    DP_TRY(dp_networks_open(networks, options->models, TASKS, 2, &options->running, err));
    out->detector = networks->runners[DETECTOR];
    out->hips = networks->runners[HIPS];
    out->trace = &networks->trace;
    for (int task = DETECTOR; task <= HIPS; task++)
        if (networks->runners[task])
            find_names(dp_shelf_peek(options->models, networks->models[task]), task, out);
    return out->hips ? dp_check_subject(out->hips, 0, err) : DP_OK;
}

static double area(dp_box box)
{
    return dp_fmax(box.x2 - box.x1, 0) * dp_fmax(box.y2 - box.y1, 0);
}

static bool same_thing(dp_box a, dp_box b)
{
    double common = area((dp_box){dp_fmaxf(a.x1, b.x1), dp_fmaxf(a.y1, b.y1), dp_fminf(a.x2, b.x2),
                                  dp_fminf(a.y2, b.y2)});
    return common > SAME_THING * (area(a) + area(b) - common);
}

dp_status dp_find_lobster_and_shell(const dp_sight *sight, const dp_image *photo,
                                    dp_observation *seen, dp_error *err)
{
    dp_objects found;
    DP_TRY(dp_detect(sight->detector, photo, DP_MODELS_OWN_SCORE, &found, err));
    dp_stage_begin(sight->trace, "sighting");
    for (int i = 0; i < found.count; i++) {
        const dp_object *thing = &found.items[i];
        bool stressed = thing->class_index == sight->stress;
        bool alive = stressed || thing->class_index == sight->normal;
        dp_sighting *own = alive ? &seen->lobster : &seen->shell;
        const dp_sighting *other = alive ? &seen->shell : &seen->lobster;
        /* A shell looks like a lobster, so one body may be given both names: the surer stands. */
        if ((!alive && thing->class_index != sight->exoskeleton) || own->score > 0 ||
            area(thing->box) == 0 || same_thing(thing->box, other->box))
            continue;
        *own = (dp_sighting){thing->box, thing->score};
        if (alive)
            seen->posture = stressed ? DP_STRESSED : DP_NORMAL;
    }
    dp_objects_free(&found);
    dp_note_text(sight->trace, "posture", dp_posture_name(seen->posture));
    dp_note(sight->trace, "score", seen->lobster.score);
    dp_note(sight->trace, "shell_score", seen->shell.score);
    dp_sighting both[] = {seen->lobster, seen->shell};
    dp_stage_end(sight->trace, "sighting", both, sizeof both);
    return DP_OK;
}

dp_status dp_mask_by_box(const dp_sight *sight, const dp_image *photo, dp_box box, dp_image *out,
                         dp_error *err)
{
    DP_TRY(dp_image_create(photo->width, photo->height, out, err));
    dp_stage_begin(sight->trace, "masking");
    dp_window kept = dp_window_overlap(
        (dp_window){(int)box.x1, (int)box.y1, (int)ceilf(box.x2), (int)ceilf(box.y2)},
        (dp_window){0, 0, photo->width, photo->height});
    for (int y = kept.top; y < kept.bottom && kept.left < kept.right; y++)
        memcpy(dp_image_at(out, kept.left, y), dp_image_at(photo, kept.left, y),
               3 * (size_t)(kept.right - kept.left));
    dp_stage_end(sight->trace, "masking", out->pixels, out->stride * out->height);
    return DP_OK;
}

dp_status dp_find_hips(const dp_sight *sight, const dp_image *masked, dp_observation *seen,
                       dp_error *err)
{
    dp_objects found;
    DP_TRY(dp_detect(sight->hips, masked, DP_MODELS_OWN_SCORE, &found, err));
    dp_stage_begin(sight->trace, "hips");
    for (int i = 0; i < DP_HIP_POINTS && found.count; i++)
        if (sight->points[i] >= 0)
            seen->hips[i] = found.items->keypoints[sight->points[i]];
    dp_objects_free(&found);
    dp_keypoint a = seen->hips[0], b = seen->hips[1];
    dp_box box = seen->lobster.box;
    if (a.score >= DP_SURE_POINT && b.score >= DP_SURE_POINT)
        seen->hip_gap = dp_length((dp_point){b.x - a.x, b.y - a.y}) /
                        dp_length((dp_point){box.x2 - box.x1, box.y2 - box.y1});
    dp_note(sight->trace, "hip_gap", seen->hip_gap);
    dp_stage_end(sight->trace, "hips", seen->hips, sizeof seen->hips);
    return DP_OK;
}

double dp_hip_deviation(dp_hip_history *history, double gap)
{
    if (history->count == DP_HIP_SAMPLES)
        memmove(history->gaps, history->gaps + 1, --history->count * sizeof gap);
    history->gaps[history->count++] = gap;
    if (history->count < DP_HIP_SAMPLES)
        return NAN;
    double total = 0, squares = 0;
    for (int i = 0; i < DP_HIP_SAMPLES; i++)
        total += history->gaps[i];
    for (int i = 0; i < DP_HIP_SAMPLES; i++) {
        double off = history->gaps[i] - total / DP_HIP_SAMPLES;
        squares += off * off;
    }
    return sqrt(squares / DP_HIP_SAMPLES);
}
