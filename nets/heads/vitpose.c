/* ViTPose's head: it looks at a crop round one animal's box, in colour and perhaps depth. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/resize/crop.h"
#include "nets/heads/peaks.h"
#include "weights/fields.h"

typedef struct {
    int mirrored, between_cells;
    double depth_mean, depth_deviation;
} settings;

static dp_status read_settings(const dp_model *model, json_t *fields, void *room, dp_error *err)
{
    (void)model;
    settings *own = room;
    DP_TRY(dp_unpack(fields, err, "{s:b, s?b, s:F, s:F}", "mirrored", &own->mirrored,
                     "between_cells", &own->between_cells, "depth_mean", &own->depth_mean,
                     "depth_deviation", &own->depth_deviation));
    if (fabs(own->depth_mean) > 1e6 || own->depth_deviation < 1e-6)
        return dp_fail(err, DP_BAD_FILE, "its depth's mean or deviation is out of range");
    return DP_OK;
}

static dp_crop crop_of(const dp_runner *runner, dp_box box)
{
    const dp_tensor *input = dp_context_input(runner->context, 0);
    return dp_crop_around(box.x1, box.y1, box.x2, box.y2, input->w, input->h);
}

static int needs(const dp_runner *runner)
{
    return DP_SUBJECT_BOX | (dp_context_input(runner->context, 0)->c > 3 ? DP_SUBJECT_DEPTHS : 0);
}

static dp_status take(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                      const dp_framing *framing, dp_error *err)
{
    const settings *own = runner->settings;
    const dp_preprocessing *rules = &runner->model->photo;
    const dp_tensor *input = dp_context_input(runner->context, 0);
    dp_crop crop = crop_of(runner, framing->subject);
    dp_crop_colours(photo, &crop, rules->levels, rules->bgr, input->data, input->c);
    if (subject->depths) {
        dp_depths depths;
        DP_TRY(dp_depths_survey(subject->depths, photo->width, photo->height, &depths, err));
        dp_crop_depths(&depths, &crop, own->depth_mean, own->depth_deviation, input->data + 3,
                       input->c);
    }
    return DP_OK;
}

static void copy_pixels(const dp_tensor *from, bool mirrored, const dp_tensor *to)
{
    for (int y = 0; y < from->h; y++)
        for (int x = 0; x < from->w; x++)
            memcpy(dp_pixel(to, y, mirrored ? from->w - 1 - x : x), dp_pixel(from, y, x),
                   from->c * sizeof *from->data);
}

static dp_tensor room_like(const dp_tensor *tensor)
{
    return (dp_tensor){tensor->h,         tensor->w,
                       tensor->c,         ~0,
                       (size_t)tensor->c, calloc(dp_elements(tensor), sizeof *tensor->data)};
}

/* A cell stands for the pixel at its left edge, so maps that are mirrored back lie a column short.
 */
static void average_with_mirrored(const dp_tensor *mirrored, const dp_tensor *heat)
{
    for (int y = 0; y < heat->h; y++) {
        for (int x = 0; x < heat->w; x++) {
            const float *other = dp_pixel(mirrored, y, heat->w - dp_max(x, 1));
            float *values = dp_pixel(heat, y, x);
            for (int k = 0; k < heat->c; k++)
                values[k] = (values[k] + other[k]) / 2;
        }
    }
}

static dp_status look(dp_runner *runner, const dp_tensor *heat, dp_error *err)
{
    const settings *own = runner->settings;
    const dp_tensor *input = dp_context_input(runner->context, 0);
    const dp_tensor *output = dp_context_output(runner->context, 0);
    dp_tensor crop = own->mirrored ? room_like(input) : (dp_tensor){0};
    if (!heat->data || (own->mirrored && !crop.data)) {
        free(crop.data);
        return dp_out_of_memory(err);
    }
    if (crop.data)
        copy_pixels(input, false, &crop);
    dp_start_network(runner);
    copy_pixels(output, false, heat);
    if (crop.data) {
        copy_pixels(&crop, true, input);
        dp_start_network(runner);
        average_with_mirrored(output, heat);
    }
    free(crop.data);
    return DP_OK;
}

/* The top of the parabola through three cells or, as mmpose has it, a quarter of a cell that way.
 */
static float offset(float before, float peak, float after, bool between_cells)
{
    if (after == before)
        return 0;
    if (between_cells)
        return (after - before) / (2 * ((peak - before) + (peak - after)));
    return after > before ? 0.25F : -0.25F;
}

static dp_keypoint refined(dp_keypoint peak, const dp_tensor *heat, int k, bool between_cells)
{
    int x = (int)peak.x, y = (int)peak.y;
    if (peak.score <= 0)
        return (dp_keypoint){-1, -1, peak.score}; /* not found: just outside the crop */
    int first = between_cells ? 1 : 2;
    if (x >= first && x < heat->w - 1 && y >= first && y < heat->h - 1) {
        peak.x += offset(dp_pixel(heat, y, x - 1)[k], peak.score, dp_pixel(heat, y, x + 1)[k],
                         between_cells);
        peak.y += offset(dp_pixel(heat, y - 1, x)[k], peak.score, dp_pixel(heat, y + 1, x)[k],
                         between_cells);
    }
    return peak;
}

static dp_status find_points(const dp_runner *runner, const dp_tensor *heat, dp_box box,
                             double min_score, dp_objects *out, dp_error *err)
{
    const settings *own = runner->settings;
    dp_crop crop = crop_of(runner, box);
    DP_TRY(dp_find_peaks(heat, box, out, err));
    dp_keypoint *points = out->items->keypoints;
    for (int k = 0; k < heat->c; k++) {
        dp_keypoint cell = refined(points[k], heat, k, own->between_cells);
        points[k].x = (float)(crop.x + cell.x * crop.step * crop.width / heat->w);
        points[k].y = (float)(crop.y + cell.y * crop.step * crop.height / heat->h);
    }
    dp_score_by_keypoints(heat->c, min_score, out);
    return DP_OK;
}

static dp_status decode(dp_runner *runner, const dp_framing *framing, double min_score,
                        dp_objects *out, dp_error *err)
{
    dp_tensor heat = room_like(dp_context_output(runner->context, 0));
    dp_status status = look(runner, &heat, err);
    dp_stage_begin(&runner->trace, "keypoints");
    if (status == DP_OK)
        status = find_points(runner, &heat, framing->subject, min_score, out, err);
    dp_end_with_objects(runner, "keypoints", out);
    free(heat.data);
    return status;
}

static bool fits(const dp_runner *runner)
{
    const dp_model_info *info = &runner->model->info;
    int channels = dp_context_input(runner->context, 0)->c;
    return info->input_count == 1 && (channels == 3 || channels == 4) && info->output_count == 1 &&
           dp_heat_maps_fit(runner);
}

const dp_head dp_vitpose = {
    DP_POSE_ESTIMATOR, "vitpose",        .read = read_settings, .settings_size = sizeof(settings),
    .fits = fits,      .decode = decode, .needs = needs,        .take = take};
