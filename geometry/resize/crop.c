#include "geometry/resize/crop.h"

#include <math.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"

dp_crop dp_crop_around(double x1, double y1, double x2, double y2, int width, int height)
{
    double step = dp_fmax((x2 - x1) / width, (y2 - y1) / height);
    return (dp_crop){width, height, (x1 + x2 - width * step) / 2, (y1 + y2 - height * step) / 2,
                     step};
}

dp_status dp_depths_survey(const float *values, int width, int height, dp_depths *out,
                           dp_error *err)
{
    float nearest = INFINITY, farthest = 0;
    int unusable = 0;
#pragma omp simd reduction(min : nearest) reduction(max : farthest) reduction(| : unusable)
    for (size_t i = 0; i < (size_t)width * height; i++) {
        float depth = values[i], known = depth > 0 ? depth : INFINITY;
        nearest = known < nearest ? known : nearest;
        farthest = depth > farthest ? depth : farthest;
        unusable |= !(depth >= 0) | (depth == INFINITY);
    }
    if (unusable)
        return dp_fail(err, DP_BAD_DATA,
                       "a depth is negative, NaN or infinite; where there is none, give 0");
    if (nearest >= farthest)
        return dp_fail(err, DP_BAD_DATA, "the depths are all missing or all the same");
    *out = (dp_depths){values, width, height, nearest, farthest};
    return DP_OK;
}

/* The two rows or columns round a place. One that is beyond the frame has no weight. */
typedef struct {
    int at[2];
    float weights[2];
} taps;

static taps taps_at(double place, int size)
{
    if (!(place > -1 && place < size))
        return (taps){0};
    int first = (int)(place + 1) - 1;
    float share = (float)(place - first);
    return (taps){{dp_clamp(first, 0, size - 1), dp_min(first + 1, size - 1)},
                  {dp_within(first, size) ? 1 - share : 0, first + 1 < size ? share : 0}};
}

void dp_crop_colours(const dp_image *photo, const dp_crop *crop, const float levels[3][256],
                     bool bgr, float *out, int channels)
{
    for (int y = 0; y < crop->height; y++) {
        taps rows = taps_at(crop->y + y * crop->step, photo->height);
        for (int x = 0; x < crop->width; x++, out += channels) {
            taps columns = taps_at(crop->x + x * crop->step, photo->width);
            float bytes[3] = {0};
            for (int tap = 0; tap < 4; tap++) {
                const uint8_t *pixel = dp_image_at(photo, columns.at[tap & 1], rows.at[tap >> 1]);
                for (int c = 0; c < 3; c++)
                    bytes[c] += columns.weights[tap & 1] * rows.weights[tap >> 1] * (float)pixel[c];
            }
            for (int c = 0; c < 3; c++)
                out[c] =
                    levels[c][0] + (levels[c][255] - levels[c][0]) * bytes[bgr ? 2 - c : c] / 255;
        }
    }
}

void dp_crop_depths(const dp_depths *depths, const dp_crop *crop, double mean, double deviation,
                    float *out, int channels)
{
    for (int y = 0; y < crop->height; y++) {
        taps rows = taps_at(crop->y + y * crop->step, depths->height);
        for (int x = 0; x < crop->width; x++, out += channels) {
            taps columns = taps_at(crop->x + x * crop->step, depths->width);
            double beyond = 0;
            for (int tap = 0; tap < 4; tap++) {
                size_t at = (size_t)rows.at[tap >> 1] * depths->width + columns.at[tap & 1];
                if (depths->values[at] > 0)
                    beyond += (double)columns.weights[tap & 1] * rows.weights[tap >> 1] *
                              (depths->values[at] - depths->nearest);
            }
            *out = (float)((beyond / (depths->farthest - depths->nearest) - mean) / deviation);
        }
    }
}
