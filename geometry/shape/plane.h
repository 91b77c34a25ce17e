/* Small helpers for points, vectors and windows of pixels. */
#ifndef DP_PLANE_H
#define DP_PLANE_H

#include <math.h>
#include <stddef.h>

#include "engine/base/numbers.h"
#include "geometry/shape/outline.h"

static inline double dp_between(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

static inline dp_point dp_minus(dp_point a, dp_point b)
{
    return (dp_point){a.x - b.x, a.y - b.y};
}

static inline dp_point dp_advance(dp_point from, dp_point direction, double times)
{
    return (dp_point){from.x + direction.x * times, from.y + direction.y * times};
}

static inline double dp_dot(dp_point a, dp_point b)
{
    return a.x * b.x + a.y * b.y;
}

/* Positive when b points clockwise of a, as a photo is seen. */
static inline double dp_cross(dp_point a, dp_point b)
{
    return a.x * b.y - a.y * b.x;
}

static inline double dp_length(dp_point a)
{
    return sqrt(dp_dot(a, a));
}

/* Along x for a vector without length. */
static inline dp_point dp_unit(dp_point a)
{
    double length = dp_length(a);
    return length > 0 ? (dp_point){a.x / length, a.y / length} : (dp_point){1, 0};
}

/* A quarter turn clockwise. */
static inline dp_point dp_across(dp_point a)
{
    return (dp_point){-a.y, a.x};
}

/* Right and bottom are not included. */
typedef struct {
    int left, top, right, bottom;
} dp_window;

static inline size_t dp_window_area(dp_window a)
{
    return (size_t)dp_max(a.right - a.left, 0) * (size_t)dp_max(a.bottom - a.top, 0);
}

static inline dp_window dp_window_grow(dp_window a, int margin)
{
    return (dp_window){a.left - margin, a.top - margin, a.right + margin, a.bottom + margin};
}

static inline dp_window dp_window_overlap(dp_window a, dp_window b)
{
    return (dp_window){dp_max(a.left, b.left), dp_max(a.top, b.top), dp_min(a.right, b.right),
                       dp_min(a.bottom, b.bottom)};
}

#endif
