/* Working memory that is freed all at once. A failure sticks, so a chain of steps that each give
 * an empty result without memory needs one check, at its end. */
#ifndef DP_POOL_H
#define DP_POOL_H

#include <stdbool.h>
#include <stddef.h>

#include "engine/base/status.h"

typedef struct {
    struct dp_pool_block *newest;
    bool failed;
} dp_pool;

/* Zeroed. NULL once any request has failed, so the last of several speaks for all. */
void *dp_pool_take(dp_pool *pool, size_t count, size_t size);

/* Frees everything, and reports whether memory ran out. */
dp_status dp_pool_close(dp_pool *pool, dp_error *err);

/* Closes a pool that served one step of the work of `outer`, which inherits any failure. */
void dp_pool_close_into(dp_pool *pool, dp_pool *outer);

#endif
