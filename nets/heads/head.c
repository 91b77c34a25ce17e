#include "nets/heads/head.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/exact.h"
#include "nets/notes.h"

/* clang-format off */
#define HEADS(X)                                                                                   \
    X(dp_anchor_detector)                                                                          \
    X(dp_frame_tracer)                                                                             \
    X(dp_crop_tracer)                                                                              \
    X(dp_deeplabcut_pose)                                                                          \
    X(dp_rtmdet_segmenter)                                                                         \
    X(dp_sigmoid_classifier)                                                                       \
    X(dp_softmax_classifier)                                                                       \
    X(dp_vitpose)                                                                                  \
    X(dp_yolo_detector)                                                                            \
    X(dp_yolo_pose)                                                                                \
    X(dp_yolo_segmenter)
#define DECLARE(head) extern const dp_head head;
#define LIST(head) &(head),
HEADS(DECLARE)
static const dp_head *const TABLE[] = {HEADS(LIST)};
/* clang-format on */

dp_status dp_head_attach(dp_runner *runner, dp_error *err)
{
    const dp_model *model = runner->model;
    if (model->info.role == DP_PLAIN_TENSORS)
        return DP_OK;
    for (int i = 0; i < DP_COUNT(TABLE); i++)
        if (TABLE[i]->role == model->info.role && strcmp(TABLE[i]->kind, model->head.kind) == 0)
            runner->head = TABLE[i];
    const dp_head *head = runner->head;
    if (!head)
        return dp_fail(err, DP_BAD_FILE, "this decapod knows no %s head '%s'",
                       model->info.role_name, model->head.kind);
    runner->rules = model->head;
    if (head->outputs_per_level)
        runner->levels = model->graph.output_count / head->outputs_per_level;
    if (!head->read)
        return DP_OK;
    if (!(runner->settings = calloc(1, head->settings_size)))
        return dp_out_of_memory(err);
    dp_status status = head->read(model, model->head.fields, runner->settings, err);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "head");
}

dp_status dp_head_check(const dp_runner *runner, dp_error *err)
{
    const dp_model_info *info = &runner->model->info;
    const dp_context_options *size = dp_context_settings(runner->context);
    const dp_tensor photo = {size->height, size->width, .c = 3};
    if (info->takes_photos && !(runner->head && runner->head->take) &&
        (info->input_count != 1 || !dp_same_shape(dp_context_input(runner->context, 0), &photo)))
        return dp_fail(err, DP_BAD_FILE, "its input is not one colour photo");
    if (runner->head && !runner->head->fits(runner))
        return dp_fail(err, DP_BAD_FILE, "its outputs are not those of a %s model for %d classes",
                       info->role_name, info->class_count);
    return DP_OK;
}

void dp_start_network(dp_runner *runner)
{
    dp_runner_start(runner, runner->dense);
}

static void note_object(const dp_trace *trace, const dp_model_info *model, const dp_object *object)
{
    dp_note_text(trace, "class", model->class_names[object->class_index]);
    dp_note(trace, "score", object->score);
    dp_note(trace, "x1", object->box.x1);
    dp_note(trace, "y1", object->box.y1);
    dp_note(trace, "x2", object->box.x2);
    dp_note(trace, "y2", object->box.y2);
    for (int k = 0; k < model->keypoint_count && object->keypoints; k++) {
        dp_note_text(trace, "keypoint", model->keypoint_names[k]);
        dp_note(trace, "x", object->keypoints[k].x);
        dp_note(trace, "y", object->keypoints[k].y);
        dp_note(trace, "score", object->keypoints[k].score);
    }
    if (object->mask.pixels)
        dp_note_mask(trace, &object->mask);
}

void dp_end_with_objects(const dp_runner *runner, const char *stage, const dp_objects *objects)
{
    dp_note(&runner->trace, "objects", objects->count);
    for (int i = 0; i < objects->count && dp_is_traced(&runner->trace); i++)
        note_object(&runner->trace, &runner->model->info, &objects->items[i]);
    dp_stage_end(&runner->trace, stage, NULL, 0);
}

dp_status dp_one_object(dp_box box, dp_objects *out, dp_error *err)
{
    if (!(out->items = calloc(1, sizeof *out->items)))
        return dp_out_of_memory(err);
    out->items[out->count++].box = box;
    return DP_OK;
}

static float unframe(float at, int padding, int resized, int side)
{
    return (at - (float)padding) / (float)((double)resized / side);
}

dp_keypoint dp_point_in_photo(dp_keypoint point, const dp_framing *framing)
{
    const dp_letterbox *fit = &framing->box;
    return (dp_keypoint){unframe(point.x, fit->left, fit->width, framing->photo_width),
                         unframe(point.y, fit->top, fit->height, framing->photo_height),
                         point.score};
}

static float clip(float place, int side)
{
    return place < 0 ? 0 : place > (float)side ? (float)side : place;
}

dp_keypoint dp_point_within_photo(dp_keypoint point, const dp_framing *framing)
{
    point = dp_point_in_photo(point, framing);
    return (dp_keypoint){clip(point.x, framing->photo_width), clip(point.y, framing->photo_height),
                         point.score};
}

dp_box dp_box_in_photo(dp_box box, const dp_framing *framing)
{
    dp_keypoint first = dp_point_within_photo((dp_keypoint){box.x1, box.y1, 0}, framing);
    dp_keypoint last = dp_point_within_photo((dp_keypoint){box.x2, box.y2, 0}, framing);
    return (dp_box){first.x, first.y, last.x, last.y};
}

float dp_sigmoid(float logit)
{
    return (float)(1 / (1 + dp_exp(-logit)));
}

dp_status dp_fail_not_finite(dp_error *err)
{
    return dp_fail(err, DP_BAD_DATA, "the network gave NaN or infinity");
}
