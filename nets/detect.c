#include "nets/detect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/exchange.h"
#include "geometry/resize/antialias.h"
#include "geometry/resize/placement.h"
#include "nets/heads/head.h"
#include "nets/heads/repeats.h"

static dp_placement placement_of(const dp_model *model)
{
    const dp_preprocessing *rules = &model->photo;
    return (dp_placement){rules->fit,
                          model->graph.width,
                          model->graph.height,
                          rules->pads_to_step ? model->graph.size_step : 0,
                          {rules->resize[0], rules->resize[1]},
                          rules->crop_rounds_down};
}

static dp_status frame(dp_placement rule, int width, int height, dp_framing *out, dp_error *err)
{
    if (!dp_within(width - 1, DP_IMAGE_MAX_SIDE) || !dp_within(height - 1, DP_IMAGE_MAX_SIDE))
        return dp_fail(err, DP_BAD_ARGUMENT, "a photo cannot be %dx%d", width, height);
    *out = (dp_framing){.photo_width = width,
                        .photo_height = height,
                        .subject = {0, 0, (float)width, (float)height}};
    return dp_place(&rule, width, height, &out->box, err);
}

static dp_status fill(const dp_image *photo, dp_letterbox box, const dp_preprocessing *rules,
                      int threads, float *out, dp_error *err)
{
    dp_image shown = {0};
    dp_status status = DP_OK;
    if (rules->filter != DP_OPENCV_LINEAR) {
        status =
            dp_antialias(photo, &box, rules->filter == DP_PILLOW_BICUBIC, threads, &shown, err);
        photo = &shown;
        box = (dp_letterbox){shown.width,        shown.height,     dp_max(box.left, 0),
                             dp_max(box.top, 0), box.canvas_width, box.canvas_height};
    }
    if (status == DP_OK)
        status = dp_letterbox_fill(photo, &box, (uint8_t)rules->pad_value, rules->levels,
                                   rules->bgr, out, threads, err);
    dp_image_free(&shown);
    return status;
}

dp_status dp_check_subject(const dp_runner *runner, int parts, dp_error *err)
{
    static const char *const PARTS[] = {"box", "mask", "depth map"};
    int needed = runner->head && runner->head->needs ? runner->head->needs(runner) : 0;
    for (int i = 0; i < DP_COUNT(PARTS); i++) {
        if (parts & ~needed & 1 << i)
            return dp_fail(err, DP_BAD_ARGUMENT, "the model has no use for a %s", PARTS[i]);
        if (needed & ~parts & ~DP_SUBJECT_BOX & 1 << i)
            return dp_fail(err, DP_BAD_ARGUMENT, "the model needs a %s with the photo", PARTS[i]);
    }
    return DP_OK;
}

static dp_status frame_mask(const dp_mask *mask, dp_framing *framing, dp_error *err)
{
    if (mask->x < 0 || mask->y < 0 || mask->width > framing->photo_width - mask->x ||
        mask->height > framing->photo_height - mask->y)
        return dp_fail(err, DP_BAD_ARGUMENT, "the mask reaches outside the photo");
    dp_rect box = {framing->photo_height, framing->photo_width, 0, 0};
    for (int y = 0; y < mask->height && mask->width > 0; y++) {
        const uint8_t *row = mask->pixels + (size_t)y * mask->width;
        const uint8_t *ends[] = {memchr(row, 1, mask->width), memrchr(row, 1, mask->width)};
        for (int i = 0; i < 2 && ends[i]; i++)
            box = dp_rect_holding(box, mask->y + y, mask->x + (int)(ends[i] - row));
    }
    framing->subject = (dp_box){(float)box.x0, (float)box.y0, (float)box.x1, (float)box.y1};
    return DP_OK;
}

static dp_status frame_subject(const dp_runner *runner, const dp_subject *subject,
                               dp_framing *framing, dp_error *err)
{
    int parts = (subject->box ? DP_SUBJECT_BOX : 0) | (subject->mask ? DP_SUBJECT_MASK : 0) |
                (subject->depths ? DP_SUBJECT_DEPTHS : 0);
    DP_TRY(dp_check_subject(runner, parts, err));
    if (subject->mask)
        return frame_mask(subject->mask, framing, err);
    dp_box whole = framing->subject, box = subject->box ? *subject->box : whole;
    if (!(box.x1 < box.x2 && box.y1 < box.y2 && isfinite((box.x2 - box.x1) * (box.y2 - box.y1))) ||
        box.x1 >= whole.x2 || box.y1 >= whole.y2 || box.x2 <= 0 || box.y2 <= 0)
        return dp_fail(err, DP_BAD_ARGUMENT, "the box is empty, endless or outside the photo");
    framing->subject = box;
    return DP_OK;
}

static dp_status take_photo(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                            dp_framing *framing, dp_error *err)
{
    const dp_model *model = runner->model;
    if (!model->info.takes_photos)
        return dp_fail(err, DP_BAD_ARGUMENT, "the model takes raw tensors, not photos");
    DP_TRY(frame(placement_of(model), photo->width, photo->height, framing, err));
    DP_TRY(frame_subject(runner, subject, framing, err));
    DP_TRY(dp_runner_resize(runner, framing->box.canvas_height, framing->box.canvas_width, err));

    const dp_tensor *input = dp_context_input(runner->context, 0);
    dp_stage_begin(&runner->trace, "letterbox");
    dp_status status = runner->head && runner->head->take
                           ? runner->head->take(runner, photo, subject, framing, err)
                           : fill(photo, framing->box, &model->photo,
                                  dp_context_settings(runner->context)->threads, input->data, err);
    dp_note(&runner->trace, "input_width", input->w);
    dp_note(&runner->trace, "input_height", input->h);
    if (!runner->head || !runner->head->take) {
        dp_note(&runner->trace, "width", framing->box.width);
        dp_note(&runner->trace, "height", framing->box.height);
        dp_note(&runner->trace, "left", framing->box.left);
        dp_note(&runner->trace, "top", framing->box.top);
    }
    dp_stage_end(&runner->trace, "letterbox", input->data,
                 status == DP_OK ? dp_elements(input) * sizeof(float) : 0);
    return status;
}

/* Runs the network on the input that is in place. */
static dp_status decode(dp_runner *runner, const dp_framing *framing, double min_score,
                        dp_objects *out, dp_error *err)
{
    if (!runner->head)
        return dp_fail(err, DP_BAD_ARGUMENT, "the model gives raw tensors, not objects or classes");
    if (!runner->head->take)
        dp_start_network(runner);
    dp_status status = runner->head->decode(
        runner, framing, min_score < 0 ? runner->rules.min_score : min_score, out, err);
    if (status != DP_OK)
        dp_objects_free(out);
    else if (runner->rules.max_mask_overlap < 1)
        dp_drop_repeats(out, runner->rules.max_mask_overlap);
    return status;
}

dp_status dp_examine(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                     double min_score, dp_objects *out, dp_error *err)
{
    *out = (dp_objects){0};
    dp_framing framing;
    DP_TRY(take_photo(runner, photo, subject, &framing, err));
    return decode(runner, &framing, min_score, out, err);
}

dp_status dp_detect(dp_runner *runner, const dp_image *photo, double min_score, dp_objects *out,
                    dp_error *err)
{
    return dp_examine(runner, photo, &(dp_subject){0}, min_score, out, err);
}

void dp_suppress_across_classes(dp_runner *runner)
{
    runner->rules.class_agnostic = true;
}

static dp_status take_tensors(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                              int count, dp_array *out, dp_error *err)
{
    dp_framing framing;
    DP_TRY(take_photo(runner, photo, subject, &framing, err));
    for (int i = 0; i < count; i++) {
        out[i] = dp_runner_input(runner, i);
        if (!(out[i].values = malloc(dp_array_count(&out[i]) * sizeof *out->values)))
            return dp_out_of_memory(err);
        dp_context_get_input(runner->context, i, out[i].values);
    }
    return DP_OK;
}

dp_status dp_subject_to_tensors(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                                dp_array *out, dp_error *err)
{
    return take_tensors(runner, photo, subject, runner->model->info.input_count, out, err);
}

dp_status dp_photo_to_tensor(dp_runner *runner, const dp_image *photo, dp_array *out, dp_error *err)
{
    *out = (dp_array){0};
    return take_tensors(runner, photo, &(dp_subject){0}, 1, out, err);
}

dp_status dp_detect_in_tensor(dp_runner *runner, const dp_array *tensor, int photo_width,
                              int photo_height, double min_score, dp_objects *out, dp_error *err)
{
    *out = (dp_objects){0};
    DP_TRY(dp_runner_accept(runner, tensor, runner->model->info.input_count, err));
    const dp_tensor *input = dp_context_input(runner->context, 0);
    dp_placement rule = placement_of(runner->model);
    dp_framing framing;
    if (frame(rule, photo_width, photo_height, &framing, NULL) != DP_OK ||
        framing.box.canvas_width != input->w || framing.box.canvas_height != input->h) {
        /* The caller made the tensor at a size of their own, so the photo is fitted to that. */
        rule = (dp_placement){rule.fit, input->w, input->h, .resize = {input->h, input->w}};
        DP_TRY(frame(rule, photo_width, photo_height, &framing, err));
    }
    dp_runner_put(runner, tensor);
    return decode(runner, &framing, min_score, out, err);
}

void dp_objects_free(dp_objects *objects)
{
    for (int i = 0; i < objects->count; i++) {
        dp_mask_free(&objects->items[i].mask);
        free(objects->items[i].keypoints);
    }
    free(objects->items);
    *objects = (dp_objects){0};
}
