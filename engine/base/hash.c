#include "engine/base/hash.h"

#include <string.h>

static const uint64_t P1 = 0x9e3779b185ebca87u, P2 = 0xc2b2ae3d27d4eb4fu, P3 = 0x165667b19e3779f9u,
                      P4 = 0x85ebca77c2b2ae63u, P5 = 0x27d4eb2f165667c5u;

static uint64_t rotate(uint64_t bits, int by)
{
    return bits << by | bits >> (64 - by);
}

static uint64_t absorb(uint64_t lane, uint64_t word)
{
    return rotate(lane + word * P2, 31) * P1;
}

static uint64_t take(const uint8_t **next, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, *next, size);
    *next += size;
    return word;
}

uint64_t dp_hash(const void *bytes, size_t size, uint64_t seed)
{
    const uint8_t *next = bytes;
    uint64_t hash = seed + P5;
    if (size >= 32) {
        uint64_t lanes[4] = {seed + P1 + P2, seed + P2, seed, seed - P1};
        for (size_t stripe = 0; stripe < size / 32; stripe++) {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                lanes[i] = absorb(lanes[i], take(&next, 8));
        }
        hash =
            rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
        for (int i = 0; i < 4; i++)
            hash = (hash ^ absorb(0, lanes[i])) * P1 + P4;
    }
    hash += size;
    for (size_t i = 0; i < size % 32 / 8; i++)
        hash = rotate(hash ^ absorb(0, take(&next, 8)), 27) * P1 + P4;
    if (size & 4)
        hash = rotate(hash ^ take(&next, 4) * P1, 23) * P2 + P3;
    for (size_t i = 0; i < size % 4; i++)
        hash = rotate(hash ^ take(&next, 1) * P5, 11) * P1;
    hash = (hash ^ hash >> 33) * P2;
    hash = (hash ^ hash >> 29) * P3;
    return hash ^ hash >> 32;
}
