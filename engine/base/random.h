/* Seeded pseudo-random numbers (SplitMix64), the same on every machine. */
#ifndef DP_RANDOM_H
#define DP_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state;
} dp_random;

static inline uint64_t dp_random_bits(dp_random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

/* From `low` to `high`, both included. */
static inline int dp_random_int(dp_random *random, int low, int high)
{
    return low + (int)(dp_random_bits(random) % (uint64_t)(high - low + 1));
}

static inline double dp_random_real(dp_random *random, double low, double high)
{
    return low + (high - low) * (double)(dp_random_bits(random) >> 11) * 0x1p-53;
}

#endif
