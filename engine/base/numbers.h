/* Small integer helpers. */
#ifndef DP_NUMBERS_H
#define DP_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>

#define DP_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int dp_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int dp_max(int a, int b)
{
    return a > b ? a : b;
}

static inline int dp_clamp(int value, int low, int high)
{
    return dp_max(low, dp_min(value, high));
}

static inline bool dp_within(int index, int size)
{
    return (unsigned)index < (unsigned)size;
}

/* These three are for values that are not negative. */
static inline int dp_divide_up(int value, int unit)
{
    return (value + unit - 1) / unit;
}

static inline int dp_round_up(int value, int unit)
{
    return dp_divide_up(value, unit) * unit;
}

static inline size_t dp_align(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

#endif
