#include "tests/memory/scarcity.h"

#include "tests/unit.h"

#include <errno.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_int left = -1;
static atomic_bool refused;

static bool grants(void)
{
    if (atomic_fetch_sub(&left, 1) != 0)
        return true;
    refused = true;
    errno = ENOMEM;
    return false;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters, *__wrap_##name parameters;                                     \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return grants() ? __real_##name arguments : NULL;                                          \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t most), (text, most))

int __wrap_asprintf(char **out, const char *format, ...);
int __wrap_asprintf(char **out, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = grants() ? vasprintf(out, format, values) : -1;
    va_end(values);
    return length;
}

/* If jansson 2.14 cannot grow a token's buffer it drops a byte and carries on, and may crash should
 * memory then return. So for jansson, once it is gone it stays gone. */
static void *for_jansson(size_t size)
{
    if (!refused)
        return __wrap_malloc(size);
    errno = ENOMEM;
    return NULL;
}

/* The allocation after `granted` more will fail. */
static void refuse_after(int granted, bool janssons_too)
{
    json_set_alloc_funcs(janssons_too ? for_jansson : (json_malloc_t)__real_malloc, free);
    left = granted;
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

/* From now on, all succeed. */
static bool was_refused(void)
{
    left = -1;
    return atomic_exchange(&refused, false);
}

void refuse_in_turn(attempt *call, const void *given, bool janssons_too, int step)
{
    uint64_t expected = 0, found = 0;
    assert_ok(call(given, &expected, &err));
    for (int granted = 0;; granted += step * thinning()) {
        dp_error err = {""};
        refuse_after(granted, janssons_too);
        dp_status status = call(given, &found, &err);
        if (!was_refused()) {
            assert_true(granted > 0 && status == DP_OK && found == expected);
            return;
        }
        bool did_without = status == DP_OK && found == expected;
        if (!did_without && (status != DP_NO_MEMORY || !strstr(err.message, "memory")))
            fail_msg("allocation %d gave status %d: %s", granted, status, err.message);
    }
}

void refuse_each(attempt *call, const void *given)
{
    refuse_in_turn(call, given, true, 1);
}
