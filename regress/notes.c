#include "regress/notes.h"

#include <stdarg.h>
#include <string.h>

#include "regress/photo_names.h"
#include "regress/text.h"

void dp_note(const dp_listener *listener, const char *format, ...)
{
    if (!listener->note)
        return;
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    listener->note(listener->context, text);
}

void dp_tally_add(dp_tally *tally, const char *name)
{
    if (tally->count++ > tally->named ||
        strlen(tally->names) + strlen(", ") + strlen(name) >= sizeof tally->names)
        return;
    dp_append(tally->names, sizeof tally->names, ", ", name);
    tally->named++;
}

void dp_tally_row(dp_tally *tally, const dp_table *table, int row)
{
    const char *photo = dp_table_text(table, row, dp_photo_column(table));
    char name[300];
    if (*photo)
        snprintf(name, sizeof name, "%.250s (line %d)", photo, dp_table_line(table, row));
    else
        snprintf(name, sizeof name, "line %d", dp_table_line(table, row));
    dp_tally_add(tally, name);
}

void dp_tally_note(const dp_tally *tally, const dp_listener *listener, const char *subject,
                   const char *noun, const char *cause)
{
    char rest[32] = "";
    if (tally->count > tally->named)
        snprintf(rest, sizeof rest, " and %d more", tally->count - tally->named);
    if (tally->count)
        dp_note(listener, "%s: %d %s%s %s: %s%s", subject, tally->count, noun,
                tally->count == 1 ? "" : "s", cause, tally->names, rest);
}
