/* Makes one allocation fail. The Makefile links this folder's tests with --wrap, so it reaches all
 * of our code and no library's but jansson's, which has a hook. */
#ifndef DP_TESTS_SCARCITY_H
#define DP_TESTS_SCARCITY_H

#include <stdbool.h>
#include <stdint.h>

#include "engine/base/status.h"

/* Frees all that it makes, and gives a hash of its result. */
typedef dp_status attempt(const void *given, uint64_t *result, dp_error *err);

/* Repeats the call, and refuses a later allocation each time: `step` later, or else the next. */
void refuse_in_turn(attempt *call, const void *given, bool janssons_too, int step);
void refuse_each(attempt *call, const void *given);

#endif
