#include "nets/heads/masks.h"

#include <math.h>
#include <stdlib.h>

#include "nets/heads/enlarge.h"

enum { PARTIAL_SUMS = 8 };

static int common_divisor(int a, int b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Where the padding is no whole number of cells, they are first refined until it is, as Ultralytics
 * does; the padding is then cut off exactly. */
static dp_enlargement enlargement(const dp_tensor *prototypes, const dp_framing *framing)
{
    const dp_letterbox *fit = &framing->box;
    int cell = fit->canvas_height / prototypes->h, fine = cell;
    const int edges[] = {fit->top, fit->left, fit->height, fit->width};
    for (int i = 0; i < DP_COUNT(edges); i++)
        fine = common_divisor(abs(edges[i]), fine);
    return (dp_enlargement){
        {prototypes->h, cell / fine, fit->top / fine, fit->height / fine, framing->photo_height},
        {prototypes->w, cell / fine, fit->left / fine, fit->width / fine, framing->photo_width}};
}

/* A pixel is in the box if its corner is. */
static dp_rect pixels_in(dp_box box)
{
    return (dp_rect){(int)ceilf(box.y1), (int)ceilf(box.x1), (int)ceilf(box.y2),
                     (int)ceilf(box.x2)};
}

static dp_rect cells_of(dp_box box, const dp_tensor *prototypes, const dp_framing *framing)
{
    dp_rect pixels = pixels_in(box);
    if (pixels.y0 >= pixels.y1 || pixels.x0 >= pixels.x1)
        return (dp_rect){0, 0, 0, 0};
    dp_enlargement map = enlargement(prototypes, framing);
    return dp_cells_under(&map, pixels);
}

/* A fixed number of partial sums: quick, and the same on every CPU. */
static float dot(const float *a, const float *b, int count)
{
    float sums[PARTIAL_SUMS] = {0}, total = 0;
    int i = 0;
    for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS)
        for (int k = 0; k < PARTIAL_SUMS; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++)
        total += a[i] * b[i];
    for (int k = 0; k < PARTIAL_SUMS; k++)
        total += sums[k];
    return total;
}

static dp_status paint(const dp_runner *runner, const dp_candidate *candidate,
                       const dp_tensor *prototypes, const dp_framing *framing, dp_object *object,
                       dp_error *err)
{
    const float *coefficients = dp_candidate_values(runner, candidate, DP_EXTRAS);
    dp_rect cells = cells_of(object->box, prototypes, framing);
    int width = cells.x1 - cells.x0;
    if (cells.y0 == cells.y1)
        return DP_OK;
    float *logits = malloc((size_t)(cells.y1 - cells.y0) * width * sizeof *logits), *next = logits;
    if (!logits)
        return dp_out_of_memory(err);
    bool finite = true;
    for (int y = cells.y0; y < cells.y1; y++) {
        for (int x = cells.x0; x < cells.x1; x++, next++) {
            *next = dot(coefficients, dp_pixel(prototypes, y, x), prototypes->c);
            finite &= isfinite(*next) != 0;
        }
    }
    dp_enlargement map = enlargement(prototypes, framing);
    dp_status status =
        finite ? dp_enlarge(&map, logits, width, pixels_in(object->box), &object->mask, err)
               : dp_fail_not_finite(err);
    free(logits);
    return status;
}

const dp_painter dp_prototype_masks = {cells_of, paint};
