/* Names, numbers and files as text, the same under any locale. */
#ifndef DP_TEXT_H
#define DP_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "engine/base/status.h"

/* Names are alike whatever their ASCII letter case, with a space counting as an underscore. */
char dp_name_letter(char letter);
int dp_compare_names(const char *a, const char *b);
bool dp_same_name(const char *a, const char *b);
bool dp_name_ends_with(const char *name, const char *end);

/* `names` ends with NULL. */
bool dp_name_among(const char *name, const char *const *names);

/* As names, but people also head a column "Weight (g)" where a program says weight_g. */
bool dp_same_heading(const char *a, const char *b);
bool dp_heading_among(const char *heading, const char *const *names);

/* Whether a row that starts with this is a total or a mean of the others. */
bool dp_names_a_summary(const char *text);

bool dp_is_utf8(const char *text);

/* Adds `more` to the string in `text`, after `joint` unless it is the first; cuts what is over. */
void dp_append(char *text, size_t size, const char *joint, const char *more);

typedef struct {
    char text[32];
} dp_numeral;

/* printf's %.*g and strtod, always with a decimal point. */
dp_numeral dp_print_number(double value, int digits);
double dp_scan_number(const char *text, char **end);

typedef struct {
    int megabytes, lines;
} dp_text_limits;

/* The whole file, or standard input for "-", with a zero after it; the caller frees it.
 * A pipe cannot be sized up before it is read, so it may hold no more than 64 MB. */
dp_status dp_read_text(const char *path, dp_text_limits limits, char **text, size_t *size,
                       dp_error *err);

/* The length of the UTF-8 byte order mark that `text` starts with, or 0. */
size_t dp_byte_order_mark(const char *text);

#endif
