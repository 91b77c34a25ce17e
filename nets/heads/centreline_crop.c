/* The head of a centreline network that was trained on crops. Its inputs are the photo and one
 * animal's mask, both cut round that mask and resized. */
#include <math.h>

#include "geometry/resize/crop.h"
#include "geometry/resize/placement.h"
#include "nets/heads/centreline.h"
#include "weights/fields.h"

typedef struct {
    double margin; /* the crop's side, over that of the mask's bounds */
} settings;

static dp_status read_settings(const dp_model *model, json_t *fields, void *room, dp_error *err)
{
    (void)model;
    settings *own = room;
    DP_TRY(dp_unpack(fields, err, "{s:F}", "margin", &own->margin));
    if (!(own->margin >= 1 && own->margin <= 4))
        return dp_fail(err, DP_BAD_FILE, "its margin is not between 1 and 4");
    return DP_OK;
}

static dp_crop crop_of(const dp_runner *runner, dp_box box)
{
    const settings *own = runner->settings;
    const dp_tensor *input = dp_context_input(runner->context, 0);
    dp_crop crop = dp_crop_around(box.x1, box.y1, box.x2, box.y2, input->w, input->h);
    crop.step *= own->margin;
    crop.x = ((double)box.x1 + box.x2 - 1 - (crop.width - 1) * crop.step) / 2;
    crop.y = ((double)box.y1 + box.y2 - 1 - (crop.height - 1) * crop.step) / 2;
    return crop;
}

/* The pixel nearest to a place, or -1 before the first. */
static int nearest(double place)
{
    return place < -0.5 ? -1 : (int)(place + 0.5);
}

static dp_status take(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                      const dp_framing *framing, dp_error *err)
{
    (void)err;
    const dp_preprocessing *rules = &runner->model->photo;
    const dp_tensor *colours = dp_context_input(runner->context, 0);
    const dp_tensor *animal = dp_context_input(runner->context, 1);
    const dp_mask *mask = subject->mask;
    dp_crop crop = crop_of(runner, framing->subject);
    dp_crop_colours(photo, &crop, rules->levels, rules->bgr, colours->data, colours->c);
    for (int j = 0; j < crop.height; j++) {
        int y = nearest(crop.y + j * crop.step - mask->y);
        for (int i = 0; i < crop.width; i++) {
            int x = nearest(crop.x + i * crop.step - mask->x);
            *dp_pixel(animal, j, i) = dp_within(y, mask->height) && dp_within(x, mask->width) &&
                                      mask->pixels[(size_t)y * mask->width + x];
        }
    }
    return DP_OK;
}

/* The photo's pixels between the centres of two rows and two columns of the crop. */
static dp_rect pixels_between(const dp_crop *crop, dp_rect cells, const dp_framing *framing)
{
    int height = framing->photo_height, width = framing->photo_width;
    return (dp_rect){dp_clamp((int)ceil(crop->y + cells.y0 * crop->step), 0, height),
                     dp_clamp((int)ceil(crop->x + cells.x0 * crop->step), 0, width),
                     dp_clamp((int)ceil(crop->y + cells.y1 * crop->step), 0, height),
                     dp_clamp((int)ceil(crop->x + cells.x1 * crop->step), 0, width)};
}

/* The logits are interpolated before they are cut, so the line ends to within a part of a cell. */
static void paint_cell(const dp_tensor *logits, int j, int i, const dp_crop *crop,
                       const dp_framing *framing, dp_mask *line)
{
    double a = *dp_pixel(logits, j, i), b = *dp_pixel(logits, j, i + 1);
    double c = *dp_pixel(logits, j + 1, i), d = *dp_pixel(logits, j + 1, i + 1);
    if (a <= 0 && b <= 0 && c <= 0 && d <= 0)
        return;
    dp_rect pixels = pixels_between(crop, (dp_rect){j, i, j + 1, i + 1}, framing);
    for (int y = pixels.y0; y < pixels.y1; y++) {
        double down = (y - crop->y) / crop->step - j;
        double left = a + (c - a) * down, right = b + (d - b) * down;
        uint8_t *row = line->pixels + (size_t)(y - line->y) * line->width;
        for (int x = pixels.x0; x < pixels.x1; x++)
            row[x - line->x] = left + (right - left) * ((x - crop->x) / crop->step - i) > 0;
    }
}

static dp_status draw_line(const dp_tensor *logits, dp_crop crop, const dp_framing *framing,
                           dp_object *out, dp_error *err)
{
    dp_rect area = pixels_between(&crop, (dp_rect){0, 0, logits->h - 1, logits->w - 1}, framing);
    DP_TRY(dp_mask_create(area.x0, area.y0, area.x1 - area.x0, area.y1 - area.y0, &out->mask, err));
    for (int j = 0; j + 1 < logits->h; j++)
        for (int i = 0; i + 1 < logits->w; i++)
            paint_cell(logits, j, i, &crop, framing, &out->mask);
    return DP_OK;
}

static dp_status decode(dp_runner *runner, const dp_framing *framing, double min_score,
                        dp_objects *out, dp_error *err)
{
    if (framing->subject.x2 == 0)
        return DP_OK;
    dp_crop crop = crop_of(runner, framing->subject);
    dp_start_network(runner);
    dp_stage_begin(&runner->trace, "centreline");
    dp_status status = dp_centreline_look(runner, (dp_rect){0, 0, crop.height, crop.width},
                                          framing->subject, min_score, out, err);
    if (out->count)
        status = draw_line(dp_context_output(runner->context, 0), crop, framing, out->items, err);
    dp_end_with_objects(runner, "centreline", out);
    return status;
}

static bool fits(const dp_runner *runner)
{
    return runner->model->photo.fit != DP_UNSCALED && dp_centreline_fits(runner);
}

const dp_head dp_crop_tracer = {DP_LINE_TRACER,
                                "centreline-crop",
                                .read = read_settings,
                                .settings_size = sizeof(settings),
                                .fits = fits,
                                .decode = decode,
                                .needs = dp_centreline_needs,
                                .take = take};
