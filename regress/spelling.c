#include "regress/spelling.h"

#include <string.h>

#include "engine/base/numbers.h"
#include "regress/text.h"

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *copy_digits(const char *from, char **to)
{
    size_t count = count_digits(from);
    memcpy(*to, from, count);
    *to += count;
    return from + count;
}

static const char *copy_sign(const char *from, char **to)
{
    bool typeset = starts_with(from, "\u2212");
    if (typeset || *from == '-')
        *(*to)++ = '-';
    return from + (typeset ? strlen("\u2212") : *from == '-' || *from == '+');
}

static bool starts_thousands(const char *text, const char *mark)
{
    return starts_with(text, mark) && count_digits(text + strlen(mark)) == 3;
}

/* What may set off thousands after the first digits of `number`, or NULL. */
static const char *thousands_mark(const char *number)
{
    static const char *const marks[] = {".", ",", " ", "'", "\u2019", "\u00a0", "\u202f"};
    size_t count = count_digits(number);
    for (int i = 0; count >= 1 && count <= 3 && *number != '0' && i < DP_COUNT(marks); i++)
        if (starts_thousands(number + count, marks[i]))
            return marks[i];
    return NULL;
}

dp_spelling dp_spell(const char *text)
{
    dp_spelling out = {0};
    if (strnlen(text, sizeof out.plain) == sizeof out.plain)
        return out;
    char *to = out.plain;
    const char *start = copy_sign(text, &to), *thousands = thousands_mark(start);
    text = copy_digits(start, &to);
    if (thousands && strchr(".,", *thousands) && (!text[4] || strchr("eE", text[4]))) {
        out.ambiguous = !text[4];
        thousands = NULL;
    }
    out.thousands = thousands ? *thousands : 0;
    while (thousands && starts_thousands(text, thousands))
        text = copy_digits(text + strlen(thousands), &to);
    if ((*text == '.' || *text == ',') && *text != out.thousands) {
        out.mark = *text;
        *to++ = '.';
        text = copy_digits(text + 1, &to);
    }
    bool has_digits = text - start > (out.mark != 0);
    if (*text == 'e' || *text == 'E') {
        *to++ = 'e';
        text = copy_sign(text + 1, &to);
        has_digits = has_digits && count_digits(text);
        text = copy_digits(text, &to);
    }
    out.is_number = has_digits && !*text;
    return out;
}

bool dp_is_blank(const char *text)
{
    static const char *const blanks[] = {"",       "na",   "n/a",  "n.a.", "#n/a", "nan",
                                         "null",   "none", "n.d.", "-",    "--",   "\u2013",
                                         "\u2014", "?",    ".",    NULL};
    return dp_name_among(text, blanks);
}
