#include "geometry/resize/antialias.h"

#include <math.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/pool.h"

enum { BITS = 22, HALF = 1 << (BITS - 1), CHUNK = 256 };

/* The photo's columns or rows behind each shown one, with weights in Pillow's fixed point. */
typedef struct {
    int count, most;
    int *first, *length;
    int32_t *weights; /* `most` for each */
} taps;

static double filter(double x, bool cubic)
{
    x = fabs(x);
    if (!cubic)
        return x < 1 ? 1 - x : 0;
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

static taps taps_for(dp_pool *pool, int from_size, int to_size, dp_shown shown, bool cubic)
{
    double scale = (double)from_size / to_size, widening = dp_fmax(scale, 1);
    double reach = (cubic ? 2 : 1) * widening, narrowing = 1 / widening;
    taps all = {.count = shown.count, .most = (int)ceil(reach) * 2 + 1};
    all.first = dp_pool_take(pool, (size_t)all.count, sizeof(int));
    all.length = dp_pool_take(pool, (size_t)all.count, sizeof(int));
    all.weights = dp_pool_take(pool, (size_t)all.count * all.most, sizeof(int32_t));
    for (int i = 0; all.first && all.length && all.weights && i < all.count; i++) {
        double centre = (shown.first + i + 0.5) * scale, total = 0;
        int first = all.first[i] = dp_max((int)(centre - reach + 0.5), 0);
        int length = all.length[i] = dp_min((int)(centre + reach + 0.5), from_size) - first;
        for (int k = 0; k < length; k++)
            total += filter((first + k - centre + 0.5) * narrowing, cubic);
        for (int k = 0; k < length; k++) {
            double weight = filter((first + k - centre + 0.5) * narrowing, cubic) / total;
            all.weights[(size_t)i * all.most + k] =
                (int32_t)(weight * (1 << BITS) + (weight < 0 ? -0.5 : 0.5));
        }
    }
    return all;
}

static uint8_t to_byte(int32_t sum)
{
    return (uint8_t)dp_clamp((sum + HALF) >> BITS, 0, 255);
}

static void resize_across(const uint8_t *row, const taps *columns, uint8_t *out)
{
    for (int x = 0; x < columns->count; x++, out += 3) {
        const uint8_t *pixel = row + 3 * (size_t)(columns->first[x] - columns->first[0]);
        const int32_t *weights = columns->weights + (size_t)x * columns->most;
        int32_t red = 0, green = 0, blue = 0;
        for (int k = 0; k < columns->length[x]; k++, pixel += 3) {
            red += pixel[0] * weights[k];
            green += pixel[1] * weights[k];
            blue += pixel[2] * weights[k];
        }
        out[0] = to_byte(red);
        out[1] = to_byte(green);
        out[2] = to_byte(blue);
    }
}

static void resize_down(const dp_image *from, const taps *rows, int y, uint8_t *out)
{
    const int32_t *weights = rows->weights + (size_t)y * rows->most;
    for (int start = 0; start < 3 * from->width; start += CHUNK) {
        int count = dp_min(CHUNK, 3 * from->width - start);
        int32_t sums[CHUNK] = {0};
        for (int k = 0; k < rows->length[y]; k++) {
            const uint8_t *row = dp_image_at(from, 0, rows->first[y] - rows->first[0] + k) + start;
#pragma omp simd
            for (int i = 0; i < count; i++)
                sums[i] += row[i] * weights[k];
        }
        for (int i = 0; i < count; i++)
            out[start + i] = to_byte(sums[i]);
    }
}

/* `from` starts at the first column or row that the taps read. */
static dp_status resize_axis(const dp_image *from, const taps *along, bool down, int threads,
                             dp_image *out, dp_error *err)
{
    DP_TRY(dp_image_create(down ? from->width : along->count, down ? along->count : from->height,
                           out, err));
#pragma omp parallel for schedule(guided, 8) num_threads(threads)
    for (int y = 0; y < out->height; y++) {
        if (down)
            resize_down(from, along, y, dp_image_at(out, 0, y));
        else
            resize_across(dp_image_at(from, 0, y), along, dp_image_at(out, 0, y));
    }
    return DP_OK;
}

static int span(const taps *along)
{
    return along->first[along->count - 1] + along->length[along->count - 1] - along->first[0];
}

dp_status dp_antialias(const dp_image *photo, const dp_letterbox *box, bool cubic, int threads,
                       dp_image *out, dp_error *err)
{
    *out = (dp_image){0};
    DP_TRY(dp_letterbox_check(photo, box, err));
    dp_pool pool = {0};
    taps columns = taps_for(&pool, photo->width, box->width, dp_shown_columns(box), cubic);
    taps rows = taps_for(&pool, photo->height, box->height, dp_shown_rows(box), cubic);
    if (pool.failed)
        return dp_pool_close(&pool, err);

    /* Bytes are rounded between the passes, so their order shows; this is Pillow 13's. */
    bool down_first =
        photo->height - box->height > 2 * (int64_t)dp_max(photo->width - box->width, 0);
    dp_image between = {0}, read = {span(&columns), span(&rows), photo->stride,
                                    dp_image_at(photo, columns.first[0], rows.first[0])};
    threads = dp_max(threads, 1);
    dp_status status =
        resize_axis(&read, down_first ? &rows : &columns, down_first, threads, &between, err);
    if (status == DP_OK)
        status =
            resize_axis(&between, down_first ? &columns : &rows, !down_first, threads, out, err);
    dp_image_free(&between);
    dp_pool_close(&pool, NULL);
    return status;
}
