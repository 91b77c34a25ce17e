#include "engine/base/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void dp_error_set(dp_error *err, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void dp_error_prefix(dp_error *err, const char *format, ...)
{
    if (!err)
        return;
    dp_error cause = *err;
    char place[sizeof cause.message / 2]; /* a long path must not push the cause out */
    va_list args;
    va_start(args, format);
    vsnprintf(place, sizeof place, format, args);
    va_end(args);
    dp_error_set(err, "%s: %s", place, cause.message);
}
