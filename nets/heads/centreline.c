/* The centreline network's head. Its inputs are the photo, unscaled, and one animal's mask. */
#include "nets/heads/centreline.h"

#include <math.h>
#include <string.h>

#include "geometry/resize/placement.h"

int dp_centreline_needs(const dp_runner *runner)
{
    (void)runner;
    return DP_SUBJECT_MASK;
}

/* The padding is 0 after normalising, which no byte becomes. */
static void clear_padding(const dp_tensor *input, const dp_image *photo)
{
    for (int y = 0; y < input->h; y++) {
        int kept = y < photo->height ? photo->width : 0;
        memset(dp_pixel(input, y, kept), 0, (size_t)(input->w - kept) * input->c * sizeof(float));
    }
}

static void put_mask(const dp_mask *mask, const dp_tensor *input)
{
    memset(input->data, 0, dp_elements(input) * sizeof *input->data);
    for (int y = 0; y < mask->height; y++)
        for (int x = 0; x < mask->width; x++)
            *dp_pixel(input, mask->y + y, mask->x + x) =
                mask->pixels[(size_t)y * mask->width + x] != 0;
}

static dp_status take(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                      const dp_framing *framing, dp_error *err)
{
    const dp_preprocessing *rules = &runner->model->photo;
    const dp_tensor *input = dp_context_input(runner->context, 0);
    DP_TRY(dp_letterbox_fill(photo, &framing->box, 0, rules->levels, rules->bgr, input->data,
                             dp_context_settings(runner->context)->threads, err));
    clear_padding(input, photo);
    put_mask(subject->mask, dp_context_input(runner->context, 1));
    return DP_OK;
}

static dp_rect bounds_of_animal(const dp_tensor *mask, const dp_framing *framing)
{
    dp_rect bounds = {mask->h, mask->w, 0, 0};
    for (int y = 0; y < framing->photo_height; y++) {
        const float *row = dp_pixel(mask, y, 0);
        for (int x = 0; x < framing->photo_width; x++)
            if (row[x] > 0)
                bounds = dp_rect_holding(bounds, y, x);
    }
    return bounds;
}

dp_status dp_centreline_look(dp_runner *runner, dp_rect area, dp_box box, double min_score,
                             dp_objects *out, dp_error *err)
{
    dp_context_want(runner->context, 0, area);
    dp_context_compute(runner->context);
    const dp_tensor *logits = dp_context_output(runner->context, 0);
    double total = 0, count = 0;
    for (int y = area.y0; y < area.y1; y++) {
        for (int x = area.x0; x < area.x1; x++) {
            float logit = *dp_pixel(logits, y, x);
            if (!isfinite(logit))
                return dp_fail_not_finite(err);
            if (logit > 0)
                total += dp_sigmoid(logit), count++;
        }
    }
    float score = count ? (float)(total / count) : 0;
    if (score <= min_score)
        return DP_OK;
    DP_TRY(dp_one_object(box, out, err));
    out->items->score = score;
    return DP_OK;
}

static dp_status draw_line(const dp_tensor *logits, dp_rect area, dp_mask *line, dp_error *err)
{
    DP_TRY(dp_mask_create(area.x0, area.y0, area.x1 - area.x0, area.y1 - area.y0, line, err));
    uint8_t *pixel = line->pixels;
    for (int y = area.y0; y < area.y1; y++)
        for (int x = area.x0; x < area.x1; x++)
            *pixel++ = *dp_pixel(logits, y, x) > 0;
    return DP_OK;
}

/* An animal's centreline lies within its bounds, so the decoder runs only there. */
static dp_status decode(dp_runner *runner, const dp_framing *framing, double min_score,
                        dp_objects *out, dp_error *err)
{
    dp_rect area = bounds_of_animal(dp_context_input(runner->context, 1), framing);
    if (area.y1 == 0)
        return DP_OK;
    dp_box box = {(float)area.x0, (float)area.y0, (float)area.x1, (float)area.y1};
    dp_start_network(runner);
    dp_stage_begin(&runner->trace, "centreline");
    dp_status status = dp_centreline_look(runner, area, box, min_score, out, err);
    if (out->count)
        status = draw_line(dp_context_output(runner->context, 0), area, &out->items->mask, err);
    dp_end_with_objects(runner, "centreline", out);
    return status;
}

bool dp_centreline_fits(const dp_runner *runner)
{
    const dp_model_info *info = &runner->model->info;
    const dp_context_options *size = dp_context_settings(runner->context);
    const dp_tensor colours = {size->height, size->width, .c = 3};
    const dp_tensor plane = {size->height, size->width, .c = 1};
    return info->class_count == 1 && info->input_count == 2 && info->output_count == 1 &&
           dp_same_shape(dp_context_input(runner->context, 0), &colours) &&
           dp_same_shape(dp_context_input(runner->context, 1), &plane) &&
           dp_same_shape(dp_context_output(runner->context, 0), &plane);
}

static bool fits(const dp_runner *runner)
{
    return runner->model->photo.fit == DP_UNSCALED && dp_centreline_fits(runner);
}

const dp_head dp_frame_tracer = {
    DP_LINE_TRACER, "centreline", .fits = fits, .decode = decode, .needs = dp_centreline_needs,
    .take = take};
