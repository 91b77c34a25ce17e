/* Tensors are height x width x channels, channels last. */
#ifndef DP_TENSOR_H
#define DP_TENSOR_H

#include <stdbool.h>
#include <stddef.h>

#include "engine/base/numbers.h"

enum { DP_MAX_SIDE = 1 << 22, DP_MAX_ELEMENTS = 1 << 28 };
enum { DP_ROWS, DP_COLUMNS, DP_CHANNELS }; /* the axes */

/* Half-open. */
typedef struct {
    int y0, x0, y1, x1;
} dp_rect;

static inline dp_rect dp_rect_holding(dp_rect rect, int y, int x)
{
    return (dp_rect){dp_min(rect.y0, y), dp_min(rect.x0, x), dp_max(rect.y1, y + 1),
                     dp_max(rect.x1, x + 1)};
}

/* A tensor in memory. It may be some of the channels of a wider one, or a ring of its latest rows.
 */
typedef struct {
    int h, w, c;
    int row_mask; /* all ones, or one less than the rows in the ring */
    size_t pixel_stride;
    float *data;
} dp_tensor;

/* A whole tensor in double precision, for the references. */
typedef struct {
    int h, w, c;
    double *data;
} dp_exact_tensor;

static inline float *dp_pixel(const dp_tensor *tensor, int y, int x)
{
    return tensor->data + ((size_t)(y & tensor->row_mask) * tensor->w + x) * tensor->pixel_stride;
}

static inline double *dp_exact_pixel(const dp_exact_tensor *tensor, int y, int x)
{
    return tensor->data + ((size_t)y * tensor->w + x) * tensor->c;
}

static inline size_t dp_elements(const dp_tensor *tensor)
{
    return (size_t)tensor->h * tensor->w * tensor->c;
}

static inline int dp_side(const dp_tensor *tensor, int axis)
{
    return axis == DP_ROWS ? tensor->h : axis == DP_COLUMNS ? tensor->w : tensor->c;
}

static inline bool dp_same_shape(const dp_tensor *a, const dp_tensor *b)
{
    return a->h == b->h && a->w == b->w && a->c == b->c;
}

/* Whether each pixel's channels follow straight on from the last pixel's. */
static inline bool dp_is_packed(const dp_tensor *tensor)
{
    return tensor->pixel_stride == (size_t)tensor->c;
}

static inline dp_rect dp_whole(const dp_tensor *tensor)
{
    return (dp_rect){0, 0, tensor->h, tensor->w};
}

#endif
