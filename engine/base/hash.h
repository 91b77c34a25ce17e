/* A quick fingerprint of bytes. It tells files apart; it does not resist forgery. */
#ifndef DP_HASH_H
#define DP_HASH_H

#include <stddef.h>
#include <stdint.h>

/* XXH64; with seed 0, what `xxhsum -H1` prints. */
uint64_t dp_hash(const void *bytes, size_t size, uint64_t seed);

#endif
