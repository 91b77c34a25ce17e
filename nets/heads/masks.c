#include "nets/heads/masks.h"

#include <math.h>
#include <stdlib.h>

enum { TAPS = 3, PARTIAL_SUMS = 8 };

/* How one axis of the photo maps to the prototypes. Where the padding is no whole number of cells,
 * they are first refined until it is, as Ultralytics does; the padding is then cut off exactly. */
typedef struct {
    int cells, refinement;
    int start, length; /* of the photo, in refined cells */
    int pixels;
} axis;

/* Both bilinear steps in one: a pixel is a blend of three cells in a row. */
typedef struct {
    int first;
    float weights[TAPS];
} blend;

static int common_divisor(int a, int b)
{
    return b ? common_divisor(b, a % b) : a;
}

static void map_axes(const dp_tensor *prototypes, const dp_framing *framing, axis *down,
                     axis *across)
{
    const dp_letterbox *fit = &framing->box;
    int cell = fit->canvas_height / prototypes->h, fine = cell;
    const int edges[] = {fit->top, fit->left, fit->height, fit->width};
    for (int i = 0; i < DP_COUNT(edges); i++)
        fine = common_divisor(edges[i], fine);
    *down = (axis){prototypes->h, cell / fine, fit->top / fine, fit->height / fine,
                   framing->photo_height};
    *across = (axis){prototypes->w, cell / fine, fit->left / fine, fit->width / fine,
                     framing->photo_width};
}

/* Where sample `index` falls among `size` others that are `ratio` times as dense. */
static double source_of(int index, double ratio, int size)
{
    double place = (index + 0.5) * ratio - 0.5;
    return place < 0 ? 0 : place > size - 1 ? size - 1 : place;
}

static blend blend_at(const axis *map, int pixel)
{
    double fine = source_of(pixel, (double)map->length / map->pixels, map->length);
    double shares[2] = {1 - (fine - (int)fine), fine - (int)fine};
    blend result = {0};
    for (int i = 0; i < 2; i++) {
        double coarse = source_of(map->start + (int)fine + i, 1.0 / map->refinement, map->cells);
        int cell = (int)coarse;
        if (i == 0)
            result.first = cell;
        result.weights[cell - result.first] += (float)(shares[i] * (1 - (coarse - cell)));
        result.weights[cell - result.first + 1] += (float)(shares[i] * (coarse - cell));
    }
    return result;
}

/* A pixel is in the box if its corner is. */
static dp_rect pixels_in(dp_box box)
{
    return (dp_rect){(int)ceilf(box.y1), (int)ceilf(box.x1), (int)ceilf(box.y2),
                     (int)ceilf(box.x2)};
}

dp_rect dp_mask_cells(dp_box box, const dp_tensor *prototypes, const dp_framing *framing)
{
    dp_rect pixels = pixels_in(box);
    if (pixels.y0 >= pixels.y1 || pixels.x0 >= pixels.x1)
        return (dp_rect){0, 0, 0, 0};
    axis down, across;
    map_axes(prototypes, framing, &down, &across);
    return (dp_rect){blend_at(&down, pixels.y0).first, blend_at(&across, pixels.x0).first,
                     blend_at(&down, pixels.y1 - 1).first + TAPS,
                     blend_at(&across, pixels.x1 - 1).first + TAPS};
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

/* The logits of each row of cells, stretched to the mask's width. False if one is not finite. */
static bool stretch_rows(const float *coefficients, const dp_tensor *prototypes, dp_rect cells,
                         const blend *columns, int width, float *logits, float *rows)
{
    for (int y = cells.y0; y < dp_min(cells.y1, prototypes->h); y++, rows += width) {
        for (int x = cells.x0; x < dp_min(cells.x1, prototypes->w); x++) {
            logits[x - cells.x0] = dot(coefficients, dp_pixel(prototypes, y, x), prototypes->c);
            if (!isfinite(logits[x - cells.x0]))
                return false;
        }
        for (int x = 0; x < width; x++) {
            const float *from = logits + (columns[x].first - cells.x0), *w = columns[x].weights;
            rows[x] = w[0] * from[0] + w[1] * from[1] + w[2] * from[2];
        }
    }
    return true;
}

static void threshold_row(const float *rows, blend down, int width, uint8_t *out)
{
    const float w0 = down.weights[0], w1 = down.weights[1], w2 = down.weights[2];
    const float *second = rows + width, *third = second + width;
#pragma omp simd
    for (int x = 0; x < width; x++)
        out[x] = w0 * rows[x] + w1 * second[x] + w2 * third[x] > 0;
}

dp_status dp_paint_mask(dp_object *object, const float *coefficients, const dp_tensor *prototypes,
                        const dp_framing *framing, dp_error *err)
{
    dp_rect pixels = pixels_in(object->box),
            cells = dp_mask_cells(object->box, prototypes, framing);
    if (cells.y0 == cells.y1)
        return DP_OK;
    dp_mask *mask = &object->mask;
    int width = pixels.x1 - pixels.x0;
    DP_TRY(dp_mask_create(pixels.x0, pixels.y0, width, pixels.y1 - pixels.y0, mask, err));

    axis down, across;
    map_axes(prototypes, framing, &down, &across);
    size_t row_floats = (size_t)(cells.y1 - cells.y0) * width;
    blend *columns = malloc((size_t)width * sizeof *columns);
    float *rows = calloc(row_floats + (size_t)(cells.x1 - cells.x0), sizeof *rows);
    dp_status status = columns && rows ? DP_OK : dp_out_of_memory(err);
    for (int x = 0; status == DP_OK && x < width; x++)
        columns[x] = blend_at(&across, pixels.x0 + x);
    if (status == DP_OK &&
        !stretch_rows(coefficients, prototypes, cells, columns, width, rows + row_floats, rows))
        status = dp_fail_not_finite(err);
    for (int y = 0; status == DP_OK && y < mask->height; y++) {
        blend row = blend_at(&down, pixels.y0 + y);
        threshold_row(rows + (size_t)(row.first - cells.y0) * width, row, width,
                      mask->pixels + (size_t)y * width);
    }
    free(columns);
    free(rows);
    return status;
}
