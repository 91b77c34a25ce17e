/* Memory for tensors and weights. */
#ifndef DP_MEMORY_H
#define DP_MEMORY_H

#include <stddef.h>

enum { DP_CACHE_LINE = 64 };

/* Uninitialised and aligned to a cache line, on huge pages if it is large; release with free. */
void *dp_allocate(size_t bytes);

#endif
