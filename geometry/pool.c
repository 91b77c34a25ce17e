#include "geometry/pool.h"

#include <stdlib.h>

#include "engine/base/fail.h"

struct dp_pool_block {
    struct dp_pool_block *older;
    max_align_t data[];
};

void *dp_pool_take(dp_pool *pool, size_t count, size_t size)
{
    struct dp_pool_block *block = NULL;
    size_t bytes;
    if (!pool->failed && !__builtin_mul_overflow(count, size, &bytes) &&
        !__builtin_add_overflow(bytes, sizeof *block, &bytes))
        block = calloc(1, bytes);
    if (!block) {
        pool->failed = true;
        return NULL;
    }
    block->older = pool->newest;
    pool->newest = block;
    return block->data;
}

dp_status dp_pool_close(dp_pool *pool, dp_error *err)
{
    while (pool->newest) {
        struct dp_pool_block *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
    return pool->failed ? dp_out_of_memory(err) : DP_OK;
}

void dp_pool_close_into(dp_pool *pool, dp_pool *outer)
{
    outer->failed |= dp_pool_close(pool, NULL) != DP_OK;
}
