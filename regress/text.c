#include "regress/text.h"

#include <jansson.h>
#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"

enum { PIECE = 1 << 14, PIPE_LIMIT_MB = 64 };

char dp_name_letter(char letter)
{
    if (letter == ' ')
        return '_';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

int dp_compare_names(const char *a, const char *b)
{
    while (*a && dp_name_letter(*a) == dp_name_letter(*b))
        a++, b++;
    return (unsigned char)dp_name_letter(*a) - (unsigned char)dp_name_letter(*b);
}

bool dp_same_name(const char *a, const char *b)
{
    return dp_compare_names(a, b) == 0;
}

bool dp_name_ends_with(const char *name, const char *end)
{
    size_t length = strlen(name), end_length = strlen(end);
    return length >= end_length && dp_same_name(name + length - end_length, end);
}

bool dp_name_among(const char *name, const char *const *names)
{
    while (*names && !dp_same_name(name, *names))
        names++;
    return *names != NULL;
}

static const char *word_at(const char *text)
{
    return text + strspn(text, " _()[]");
}

bool dp_same_heading(const char *a, const char *b)
{
    for (; *a && *b; a++, b++) {
        if (word_at(a) > a && word_at(b) > b) {
            a = word_at(a);
            b = word_at(b);
        }
        if (!*a || dp_name_letter(*a) != dp_name_letter(*b))
            break;
    }
    return !*word_at(a) && !*word_at(b);
}

bool dp_heading_among(const char *heading, const char *const *names)
{
    while (*names && !dp_same_heading(heading, *names))
        names++;
    return *names != NULL;
}

bool dp_names_a_summary(const char *text)
{
    static const char *const summaries[] = {"total", "totals",  "subtotal", "grand total", "sum",
                                            "mean",  "average", "avg",      "median",      "min",
                                            "max",   "sd",      "stdev",    NULL};
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(text, ":"), text);
    return dp_name_among(word, summaries);
}

bool dp_is_utf8(const char *text)
{
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

void dp_append(char *text, size_t size, const char *joint, const char *more)
{
    size_t used = strlen(text);
    snprintf(text + used, size - used, "%s%s", used ? joint : "", more);
}

/* Cannot fail: glibc and musl hand out their built-in C locale, without allocating. */
static locale_t plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

dp_numeral dp_print_number(double value, int digits)
{
    dp_numeral numeral;
    locale_t callers = uselocale(plain_locale());
    snprintf(numeral.text, sizeof numeral.text, "%.*g", digits, value);
    freelocale(uselocale(callers));
    return numeral;
}

double dp_scan_number(const char *text, char **end)
{
    locale_t callers = uselocale(plain_locale());
    double value = strtod(text, end);
    freelocale(uselocale(callers));
    return value;
}

static dp_status too_large(int limit_mb, const char *remedy, dp_error *err)
{
    return dp_fail(err, DP_BAD_FILE, "is larger than the limit of %d MB%s", limit_mb, remedy);
}

/* Lines may end in either letter, or in both. */
typedef struct {
    int feeds, returns;
} line_ends;

static dp_status count_lines(const char *text, size_t size, int most, line_ends *so_far,
                             dp_error *err)
{
    int feeds = 0, returns = 0;
#pragma omp simd reduction(+ : feeds, returns)
    for (size_t i = 0; i < size; i++) {
        feeds += text[i] == '\n';
        returns += text[i] == '\r';
    }
    *so_far = (line_ends){so_far->feeds + feeds, so_far->returns + returns};
    if (dp_max(so_far->feeds, so_far->returns) > most)
        return dp_fail(err, DP_BAD_FILE, "is longer than the limit of %d lines", most);
    return DP_OK;
}

/* Counts a file's lines without holding them, and goes back. */
static dp_status survey(FILE *from, int most_lines, dp_error *err)
{
    char piece[PIECE];
    line_ends ends = {0, 0};
    off_t start = ftello(from);
    for (size_t size; (size = fread(piece, 1, sizeof piece, from));)
        DP_TRY(count_lines(piece, size, most_lines, &ends, err));
    return fseeko(from, start, SEEK_SET) ? dp_fail(err, DP_BAD_FILE, "cannot read: %m") : DP_OK;
}

static dp_status read_up_to(FILE *from, size_t limit, char **text, size_t *size, dp_error *err)
{
    for (size_t room = PIECE; *size <= limit; room = 2 * room < limit ? 2 * room : limit) {
        char *grown = realloc(*text, room + 2);
        if (!grown)
            return dp_out_of_memory(err);
        *text = grown;
        *size += fread(grown + *size, 1, room + 1 - *size, from);
        grown[*size] = '\0';
        if (ferror(from))
            return dp_fail(err, DP_BAD_FILE, "cannot read: %m");
        if (*size <= room)
            break;
    }
    return DP_OK;
}

static dp_status read_stream(FILE *from, dp_text_limits limits, char **text, size_t *size,
                             dp_error *err)
{
    struct stat file;
    bool is_file = fstat(fileno(from), &file) == 0 && S_ISREG(file.st_mode);
    int limit_mb = is_file ? limits.megabytes : dp_min(limits.megabytes, PIPE_LIMIT_MB);
    size_t limit = (size_t)limit_mb << 20;
    if (is_file && (uint64_t)file.st_size > limit)
        return too_large(limit_mb, "", err);
    if (is_file)
        DP_TRY(survey(from, limits.lines, err));
    DP_TRY(read_up_to(from, limit, text, size, err));
    if (*size > limit)
        return too_large(limit_mb, limit_mb < limits.megabytes ? " for a pipe; give a file" : "",
                         err);
    return is_file ? DP_OK : count_lines(*text, *size, limits.lines, &(line_ends){0, 0}, err);
}

dp_status dp_read_text(const char *path, dp_text_limits limits, char **text, size_t *size,
                       dp_error *err)
{
    *text = NULL;
    *size = 0;
    bool piped = strcmp(path, "-") == 0;
    FILE *from = piped ? stdin : fopen(path, "rbe");
    if (!from)
        return dp_fail(err, DP_BAD_FILE, "cannot read: %m");
    dp_status status = read_stream(from, limits, text, size, err);
    if (!piped)
        fclose(from);
    if (status != DP_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}

size_t dp_byte_order_mark(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}
