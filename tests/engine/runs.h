/* Running a test case. */
#ifndef DP_TESTS_RUNS_H
#define DP_TESTS_RUNS_H

#include "engine/context.h"
#include "tests/engine/cases.h"

/* A context after dp_context_start. Its arena began as NaNs, so a stale read shows. */
dp_context *case_start(const test_case *test, dp_context_options options);

/* Of all outputs of a dense run. */
uint64_t case_fingerprint(const test_case *test, dp_context_options options);

#endif
