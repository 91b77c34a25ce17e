/* The model that a species is measured with when none is given. */
#ifndef DP_CLI_STARTER_H
#define DP_CLI_STARTER_H

#include "engine/base/status.h"

/* Gives a path to free. Only a species with a model trained on real animals has one; for any other,
 * the error says how to do without. */
dp_status cli_starter_model(const char *species, char **path, dp_error *err);

#endif
