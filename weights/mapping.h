/* A whole file, mapped read-only. */
#ifndef DP_MAPPING_H
#define DP_MAPPING_H

#include <stddef.h>
#include <stdint.h>

#include "engine/base/status.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
} dp_mapping;

dp_status dp_mapping_open(const char *path, dp_mapping *out, dp_error *err);
void dp_mapping_close(dp_mapping *mapping);

/* Takes what `bytes` cover of the mapping out of resident memory. They can still be read. */
void dp_mapping_forget(const dp_mapping *mapping, const void *bytes, size_t size);

#endif
