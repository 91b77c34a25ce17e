#include "nets/heads/dynamic_masks.h"

#include <math.h>
#include <stdlib.h>

#include "nets/heads/enlarge.h"

enum {
    INPUTS = 2 + DP_MASK_FEATURES, /* the way to the object's cell, then the features */
    HIDDEN = 8,
    WEIGHTS = (INPUTS + HIDDEN + 1) * HIDDEN, /* of three layers; their biases follow */
    REACH = 8,  /* that way is counted in units of this many strides */
    LANES = 16, /* cells in hand at a time */
};
_Static_assert(WEIGHTS + 2 * HIDDEN + 1 == DP_KERNEL_VALUES, "a kernel is one mask network");

/* MMDetection scales each axis by the other's factor. That is followed while it is mere rounding,
 * but on a long thin photo it would shift the masks. */
static dp_enlargement enlargement(const dp_tensor *features, const dp_framing *framing)
{
    const dp_letterbox *fit = &framing->box;
    int cell = fit->canvas_height / features->h;
    double down = (double)fit->height / framing->photo_height;
    double across = (double)fit->width / framing->photo_width;
    bool swapped = fabs(down - across) * dp_max(framing->photo_height, framing->photo_width) <= 1;
    int height = (int)ceil(fit->canvas_height * (1 / (swapped ? across : down)));
    int width = (int)ceil(fit->canvas_width * (1 / (swapped ? down : across)));
    return (dp_enlargement){{features->h, cell, 0, fit->canvas_height, height},
                            {features->w, cell, 0, fit->canvas_width, width}};
}

/* All that lie under the photo, whatever the box. */
static dp_rect cells_of(dp_box box, const dp_tensor *features, const dp_framing *framing)
{
    (void)box;
    dp_enlargement map = enlargement(features, framing);
    dp_rect cells =
        dp_cells_under(&map, (dp_rect){0, 0, framing->photo_height, framing->photo_width});
    return (dp_rect){0, 0, cells.y1, cells.x1};
}

typedef struct {
    float lanes[LANES];
} strip;

static inline strip weigh(const float *weights, float bias, const strip *inputs, int count)
{
    strip sum;
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++) {
        float total = bias;
#pragma GCC unroll 16
        for (int i = 0; i < count; i++)
            total += weights[i] * inputs[i].lanes[lane];
        sum.lanes[lane] = total;
    }
    return sum;
}

/* Lets NaN through, so that it is seen. */
static inline strip rectified(strip values)
{
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        values.lanes[lane] = values.lanes[lane] < 0 ? 0 : values.lanes[lane];
    return values;
}

static strip mask_network(const float *kernel, const strip *inputs)
{
    const float *biases = kernel + WEIGHTS;
    strip first[HIDDEN], second[HIDDEN];
    for (int i = 0; i < HIDDEN; i++, kernel += INPUTS)
        first[i] = rectified(weigh(kernel, *biases++, inputs, INPUTS));
    for (int i = 0; i < HIDDEN; i++, kernel += HIDDEN)
        second[i] = rectified(weigh(kernel, *biases++, first, HIDDEN));
    return weigh(kernel, *biases, second, HIDDEN);
}

/* An object's own cell, counted in the features' cells, and what one of those is to its network. */
typedef struct {
    float x, y, unit;
} origin;

static void logits_of_row(const float *kernel, origin from, const dp_tensor *features, int y,
                          int width, float *out)
{
    for (int start = 0; start < width; start += LANES) {
        strip inputs[INPUTS];
        for (int lane = 0; lane < LANES; lane++) {
            int x = dp_min(start + lane, width - 1);
            const float *pixel = dp_pixel(features, y, x);
            inputs[0].lanes[lane] = (from.x - (float)x) * from.unit;
            inputs[1].lanes[lane] = (from.y - (float)y) * from.unit;
            for (int c = 0; c < DP_MASK_FEATURES; c++)
                inputs[2 + c].lanes[lane] = pixel[c];
        }
        strip logits = mask_network(kernel, inputs);
        for (int lane = 0; lane < dp_min(LANES, width - start); lane++)
            out[start + lane] = logits.lanes[lane];
    }
}

/* The bounds of the logits above 0; no pixel far from those can be. False if one is not finite. */
static bool find_extent(const float *logits, int height, int width, dp_rect *out)
{
    dp_rect extent = {height, width, 0, 0};
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++, logits++) {
            if (!isfinite(*logits))
                return false;
            if (*logits > 0)
                extent = dp_rect_holding(extent, y, x);
        }
    }
    *out = extent;
    return true;
}

static dp_status enlarge_extent(const float *logits, dp_rect cells, const dp_enlargement *map,
                                const dp_framing *framing, dp_mask *out, dp_error *err)
{
    dp_rect extent;
    if (!find_extent(logits, cells.y1, cells.x1, &extent))
        return dp_fail_not_finite(err);
    dp_rect pixels = dp_pixels_over(map, extent);
    pixels.y1 = dp_min(pixels.y1, framing->photo_height);
    pixels.x1 = dp_min(pixels.x1, framing->photo_width);
    if (extent.y1 == 0 || pixels.y0 >= pixels.y1 || pixels.x0 >= pixels.x1)
        return DP_OK;
    dp_rect under = dp_cells_under(map, pixels);
    return dp_enlarge(map, logits + (size_t)under.y0 * cells.x1 + under.x0, cells.x1, pixels, out,
                      err);
}

static dp_status paint(const dp_runner *runner, const dp_candidate *candidate,
                       const dp_tensor *features, const dp_framing *framing, dp_object *object,
                       dp_error *err)
{
    const float *kernel = dp_candidate_values(runner, candidate, DP_EXTRAS);
    int stride = dp_stride_of(runner, dp_level_output(runner, candidate->level, DP_EXTRAS));
    dp_enlargement map = enlargement(features, framing);
    dp_rect cells = cells_of(object->box, features, framing);
    float *logits = malloc((size_t)cells.y1 * cells.x1 * sizeof *logits);
    if (!logits)
        return dp_out_of_memory(err);
    float spacing = (float)stride / (float)map.down.refinement;
    origin from = {(float)candidate->x * spacing, (float)candidate->y * spacing,
                   1 / (REACH * spacing)};
    for (int y = 0; y < cells.y1; y++)
        logits_of_row(kernel, from, features, y, cells.x1, logits + (size_t)y * cells.x1);
    dp_status status = enlarge_extent(logits, cells, &map, framing, &object->mask, err);
    free(logits);
    return status;
}

const dp_painter dp_dynamic_masks = {cells_of, paint};
