/* Raising and passing on errors. `err` may be NULL throughout. */
#ifndef DP_FAIL_H
#define DP_FAIL_H

#include "engine/base/status.h"

void dp_error_set(dp_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "what: " before the message, so each layer adds what it knows: file, node, line. */
void dp_error_prefix(dp_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Macros, so that static analysis sees which status comes back. */
#define dp_fail(err, status, ...) (dp_error_set(err, __VA_ARGS__), (status))
#define dp_fail_in(err, status, ...) (dp_error_prefix(err, __VA_ARGS__), (status))
#define dp_out_of_memory(err) dp_fail(err, DP_NO_MEMORY, "out of memory")

#define DP_TRY(call)                                                                               \
    do {                                                                                           \
        dp_status tried = (call);                                                                  \
        if (tried != DP_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

#endif
