#include "geometry/resize/letterbox.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/pool.h"

dp_letterbox dp_letterbox_fit(int photo_width, int photo_height, int canvas_width,
                              int canvas_height, int stride)
{
    double scale =
        dp_fmin((double)canvas_height / photo_height, (double)canvas_width / photo_width);
    int width = dp_max((int)rint(photo_width * scale), 1); /* ties to even, as in Python */
    int height = dp_max((int)rint(photo_height * scale), 1);
    int across = canvas_width - width, down = canvas_height - height;
    if (stride > 0) {
        across %= stride;
        down %= stride;
    }
    return (dp_letterbox){width, height, across / 2, down / 2, width + across, height + down};
}

static dp_shown shown(int offset, int size, int canvas)
{
    int padding = dp_max(offset, 0), first = padding - offset;
    return (dp_shown){first, dp_min(size - first, canvas - padding), padding};
}

dp_shown dp_shown_columns(const dp_letterbox *box)
{
    return shown(box->left, box->width, box->canvas_width);
}

dp_shown dp_shown_rows(const dp_letterbox *box)
{
    return shown(box->top, box->height, box->canvas_height);
}

dp_status dp_letterbox_check(const dp_image *photo, const dp_letterbox *box, dp_error *err)
{
    if (photo->width < 1 || photo->height < 1 || dp_shown_columns(box).count < 1 ||
        dp_shown_rows(box).count < 1)
        return dp_fail(err, DP_BAD_ARGUMENT, "a %dx%d photo cannot fill this %dx%d letterbox",
                       photo->width, photo->height, box->canvas_width, box->canvas_height);
    return DP_OK;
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

/* The columns' taps, laid out for vector loops. */
typedef struct {
    int count;
    int *first, *second; /* byte offsets in a photo row */
    int16_t *weight;     /* for each output byte: all the firsts', then all the seconds' */
    int clear;           /* how many columns lie before the photo's last, with a byte to spare */
} column_taps;

static column_taps columns_for(dp_pool *pool, int from_size, int to_size, dp_shown across)
{
    int count = across.count;
    column_taps columns = {.count = count};
    columns.first = dp_pool_take(pool, (size_t)count, sizeof(int));
    columns.second = dp_pool_take(pool, (size_t)count, sizeof(int));
    columns.weight = dp_pool_take(pool, 6 * (size_t)count, sizeof(int16_t));
    for (int x = 0; columns.first && columns.second && columns.weight && x < count; x++) {
        tap column = tap_for(across.first + x, from_size, to_size, true);
        columns.first[x] = 3 * column.first;
        columns.second[x] = 3 * column.second;
        columns.clear += column.second < from_size - 1;
        for (int c = 0; c < 3; c++) {
            columns.weight[3 * x + c] = column.first_weight;
            columns.weight[3 * (count + x) + c] = column.second_weight;
        }
    }
    return columns;
}

/* Pixels move as four bytes where they can, which is one instruction. */
static void gather(const uint8_t *pixels, const int *offsets, int clear, int count, uint8_t *out)
{
    for (int x = 0; x < clear; x++)
        memcpy(out + 3 * (size_t)x, pixels + offsets[x], 4);
    for (int x = clear; x < count; x++)
        memcpy(out + 3 * (size_t)x, pixels + offsets[x], 3);
}

/* A thread's last two photo rows, resized across; neighbouring output rows often share them. */
typedef struct {
    int16_t *values[2];
    int source[2];
    uint8_t *gathered;
} row_cache;

static const int16_t *resized_row(row_cache *cache, const dp_image *photo, int y,
                                  const column_taps *columns)
{
    int16_t *row = cache->values[y & 1];
    if (cache->source[y & 1] == y)
        return row;
    cache->source[y & 1] = y;
    int size = 3 * columns->count;
    uint8_t *a = cache->gathered, *b = a + size + 1;
    gather(dp_image_at(photo, 0, y), columns->first, columns->clear, columns->count, a);
    gather(dp_image_at(photo, 0, y), columns->second, columns->clear, columns->count, b);
    const int16_t *a_weight = columns->weight, *b_weight = a_weight + size;
#pragma omp simd
    for (int i = 0; i < size; i++)
        row[i] = (int16_t)((a[i] * a_weight[i] + b[i] * b_weight[i]) >> 4);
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
    DP_TRY(dp_letterbox_check(photo, box, err));
    dp_shown across = dp_shown_columns(box), down = dp_shown_rows(box);
    int width = across.count, left = across.padding, right = box->canvas_width - left - width;
    threads = dp_max(threads, 1);
    dp_pool pool = {0};
    column_taps columns = columns_for(&pool, photo->width, box->width, across);
    size_t row_size = dp_align((size_t)width * 3 + 1, 64);
    int16_t *rows = dp_pool_take(&pool, (size_t)threads * 4 * row_size, sizeof *rows);
    if (!rows)
        return dp_pool_close(&pool, err);

#pragma omp parallel num_threads(threads)
    {
        int16_t *blended = rows + (size_t)omp_get_thread_num() * 4 * row_size;
        row_cache cache = {{blended + row_size, blended + 2 * row_size},
                           {-1, -1},
                           (uint8_t *)(blended + 3 * row_size)};
#pragma omp for schedule(guided, 16) nowait
        for (int y = 0; y < box->canvas_height; y++) {
            float *line = out + (size_t)y * (size_t)box->canvas_width * 3;
            if (!dp_within(y - down.padding, down.count)) {
                write_padding(box->canvas_width, levels, pad, line);
                continue;
            }
            tap row = tap_for(y - box->top, photo->height, box->height, false);
            const int16_t *upper = resized_row(&cache, photo, row.first, &columns);
            const int16_t *lower = resized_row(&cache, photo, row.second, &columns);
            blend_rows(upper, lower, row, 3 * width, blended);
            write_padding(left, levels, pad, line);
            write_levels(blended, width, levels, bgr, line + 3 * left);
            write_padding(right, levels, pad, line + 3 * (left + width));
        }
    }
    return dp_pool_close(&pool, err);
}
