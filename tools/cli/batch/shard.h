/* One part of a batch. A photo's part follows from its name alone, so the parts still fit together
 * if photos come or go between their runs, or if machines mount the folder in different places. */
#ifndef DP_CLI_SHARD_H
#define DP_CLI_SHARD_H

#include <stdbool.h>

typedef struct {
    int number, count; /* from 1; both are 0 for the whole */
} cli_shard;

/* False, after a message, unless `text` is I/N. */
bool cli_shard_read(const char *text, cli_shard *out);

/* `name` is a photo's path within the folder that was named, or its file's name. Photos that differ
 * only in extension stay together, as they would share a LabelMe file. */
bool cli_shard_has_photo(cli_shard shard, const char *name);

/* For photos that make one row together. Names are alike as in every table. */
bool cli_shard_has_group(cli_shard shard, const char *name);

#endif
