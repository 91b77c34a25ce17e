#include "geometry/letterbox.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"

dp_letterbox dp_letterbox_fit(int photo_width, int photo_height, int canvas_width,
                              int canvas_height, int stride)
{
    double scale = fmin((double)canvas_height / photo_height, (double)canvas_width / photo_width);
    int width = dp_max((int)rint(photo_width * scale), 1); /* ties to even, as in Python */
    int height = dp_max((int)rint(photo_height * scale), 1);
    int across = canvas_width - width, down = canvas_height - height;
    if (stride > 0) {
        across %= stride;
        down %= stride;
    }
    return (dp_letterbox){width, height, across / 2, down / 2, width + across, height + down};
}

/* The two photo columns or rows behind an output one, with weights in OpenCV's 11-bit fixed
 * point. Where a float stands for a double, or bits are shifted away, that is OpenCV's too. */
typedef struct {
    int first, second;
    int16_t first_weight, second_weight;
} tap;

static tap tap_for(int index, int from_size, int to_size, bool is_column)
{
    float position = (float)((index + 0.5) * (1 / ((double)to_size / from_size)) - 0.5);
    int first = (int)floorf(position), last = from_size - 1;
    float share = is_column && (first < 0 || first >= last) ? 0 : position - (float)first;
    return (tap){dp_clamp(first, 0, last), dp_clamp(first + 1, 0, last),
                 (int16_t)rintf((1 - share) * 2048), (int16_t)rintf(share * 2048)};
}

/* A thread's last two photo rows, resized across; neighbouring output rows often share them. */
typedef struct {
    int16_t *values[2];
    int source[2];
} row_cache;

static const int16_t *resized_row(row_cache *cache, const dp_image *photo, int y,
                                  const tap *columns, int width)
{
    int16_t *row = cache->values[y & 1];
    if (cache->source[y & 1] == y)
        return row;
    cache->source[y & 1] = y;
    const uint8_t *pixels = dp_image_at(photo, 0, y);
    for (int x = 0; x < width; x++) {
        tap column = columns[x];
        const uint8_t *a = pixels + 3 * column.first, *b = pixels + 3 * column.second;
#pragma GCC unroll 3
        for (int c = 0; c < 3; c++)
            row[3 * x + c] =
                (int16_t)((a[c] * column.first_weight + b[c] * column.second_weight) >> 4);
    }
    return row;
}

static void blend_rows(const int16_t *a, const int16_t *b, tap row, int count, int16_t *out)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        int16_t upper = (int16_t)(a[i] * row.first_weight >> 16);
        int16_t lower = (int16_t)(b[i] * row.second_weight >> 16);
        out[i] = (int16_t)((int16_t)(upper + lower + 2) >> 2);
    }
}

static void write_levels(const int16_t *bytes, int width, const float levels[3][256], bool bgr,
                         float *out)
{
    int first = bgr ? 2 : 0, last = 2 - first;
    for (int x = 0; x < width; x++, bytes += 3, out += 3) {
        out[0] = levels[0][bytes[first]];
        out[1] = levels[1][bytes[1]];
        out[2] = levels[2][bytes[last]];
    }
}

static void write_padding(int width, const float levels[3][256], uint8_t pad, float *out)
{
    const float first = levels[0][pad], second = levels[1][pad], third = levels[2][pad];
    for (int x = 0; x < width; x++, out += 3) {
        out[0] = first;
        out[1] = second;
        out[2] = third;
    }
}

dp_status dp_letterbox_fill(const dp_image *photo, const dp_letterbox *box, uint8_t pad,
                            const float levels[3][256], bool bgr, float *out, int threads,
                            dp_error *err)
{
    int width = box->width, right = box->canvas_width - box->left - width;
    if (photo->width < 1 || photo->height < 1 || width < 1 || box->height < 1 || box->left < 0 ||
        box->top < 0 || right < 0 || box->top + box->height > box->canvas_height)
        return dp_fail(err, DP_BAD_ARGUMENT, "a %dx%d photo cannot fill this %dx%d letterbox",
                       photo->width, photo->height, box->canvas_width, box->canvas_height);
    threads = dp_max(threads, 1);
    size_t row_size = dp_align((size_t)width * 3, 64);
    tap *columns = malloc((size_t)width * sizeof *columns);
    int16_t *rows = calloc((size_t)threads * 3 * row_size, sizeof *rows);
    if (!columns || !rows) {
        free(columns);
        free(rows);
        return dp_out_of_memory(err);
    }
    for (int x = 0; x < width; x++)
        columns[x] = tap_for(x, photo->width, width, true);

#pragma omp parallel num_threads(threads)
    {
        int16_t *blended = rows + (size_t)omp_get_thread_num() * 3 * row_size;
        row_cache cache = {{blended + row_size, blended + 2 * row_size}, {-1, -1}};
#pragma omp for schedule(static)
        for (int y = 0; y < box->canvas_height; y++) {
            float *line = out + (size_t)y * (size_t)box->canvas_width * 3;
            if (y < box->top || y >= box->top + box->height) {
                write_padding(box->canvas_width, levels, pad, line);
                continue;
            }
            tap row = tap_for(y - box->top, photo->height, box->height, false);
            const int16_t *upper = resized_row(&cache, photo, row.first, columns, width);
            const int16_t *lower = resized_row(&cache, photo, row.second, columns, width);
            blend_rows(upper, lower, row, 3 * width, blended);
            write_padding(box->left, levels, pad, line);
            write_levels(blended, width, levels, bgr, line + 3 * box->left);
            write_padding(right, levels, pad, line + 3 * (box->left + width));
        }
    }
    free(columns);
    free(rows);
    return DP_OK;
}
