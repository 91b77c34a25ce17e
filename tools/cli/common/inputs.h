/* The files that this run reads, which no output may replace under any name. */
#ifndef DP_CLI_INPUTS_H
#define DP_CLI_INPUTS_H

#include "engine/base/status.h"

/* `path` may be NULL or "-", and need not exist. Call these before any thread starts. */
dp_status cli_protect(const char *path, dp_error *err);
dp_status cli_protect_all(char *const *paths, int count, dp_error *err);

/* Fails if `path`, which may be NULL, is one of those files. */
dp_status cli_check_unprotected(const char *path, dp_error *err);

#endif
