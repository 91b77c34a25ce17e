#include "tools/cli/report/page.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "engine/base/numbers.h"
#include "nets/decapod.h"
#include "regress/markup.h"
#include "tools/cli/cli.h"
#include "tools/cli/common/output.h"
#include "tools/cli/report/option.h"

#define BUILT_IN(name, path)                                                                       \
    __asm__(".pushsection .rodata\n.global " #name "\n" #name ": .incbin \"" path "\"\n"           \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[]

BUILT_IN(cli_page_style, "tools/cli/report/page.css");
BUILT_IN(cli_page_script, "tools/cli/report/page.js");

bool cli_report_path(const char **path)
{
    *path = optarg;
    return cli_has_extension(optarg, ".html") || cli_has_extension(optarg, ".htm") ||
           !cli_refuse("--report takes a FILE.html, not '%s'", optarg);
}

const char *cli_tone_class(cli_tone tone)
{
    return (const char *[]){"plain", "good", "doubtful", "bad"}[tone];
}

void cli_page_begin(FILE *to, const char *title, const char *subject)
{
    fputs("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
          "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<link rel=icon href=data:,>\n",
          to);
    cli_element(to, "title", "%s: %s", title, subject);
    fprintf(to, "<style>\n%s</style>\n<header>\n", cli_page_style);
    cli_element(to, "h1", "%s", title);
    cli_element(to, "p", "%s", subject);
    char date[32] = "";
    struct tm local;
    if (localtime_r(&(time_t){time(NULL)}, &local))
        strftime(date, sizeof date, "%F %H:%M", &local);
    cli_element(to, "time", "%s", date);
    fputs("</header>\n<main>\n", to);
}

void cli_page_end(FILE *to)
{
    fprintf(to,
            "</main>\n<footer>Made by decapod " DP_VERSION ". This file holds all that it shows, "
            "and needs no network.</footer>\n<script>\n%s</script>\n</html>\n",
            cli_page_script);
}

static void write_text(FILE *to, const char *format, va_list arguments)
{
    char text[2 * PATH_MAX];
    vsnprintf(text, sizeof text, format, arguments);
    dp_markup_write(to, text);
}

void cli_element(FILE *to, const char *tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(to, "<%s>", tag);
    write_text(to, format, arguments);
    fprintf(to, "</%.*s>", (int)strcspn(tag, " "), tag);
    va_end(arguments);
}

void cli_notice(FILE *to, cli_tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(to, "<p class='notice %s'>", cli_tone_class(tone));
    write_text(to, format, arguments);
    fputs("</p>\n", to);
    va_end(arguments);
}

void cli_lines(FILE *to, const char *text)
{
    fputs("<div class='card lines'>", to);
    for (int length; *text; text += length + (text[length] == '\n'))
        cli_element(to, "p", "%.*s", length = (int)strcspn(text, "\n"), text);
    fputs("</div>\n", to);
}

void cli_tiles(FILE *to, const cli_tile *tiles, int count)
{
    fputs("<dl class=tiles>\n", to);
    for (const cli_tile *tile = tiles; tile < tiles + count; tile++) {
        if (isnan(tile->value))
            continue;
        fputs("<div class=card>", to);
        cli_element(to, "dt", "%s", tile->label);
        fputs("<dd>", to);
        cli_element(to, "b", "%s", cli_figure(tile->value, tile->decimals).text);
        cli_element(to, "span", " %s", tile->unit ? tile->unit : "");
        cli_element(to, "small", "%s", tile->remark ? tile->remark : "");
        fputs("</div>\n", to);
    }
    fputs("</dl>\n", to);
}

dp_numeral cli_figure(double value, int decimals)
{
    dp_numeral figure = {""};
    if (isnan(value))
        return figure;
    if (decimals == CLI_SCIENTIFIC || fabs(value) > 1e15)
        return dp_print_number(value, 3);
    snprintf(figure.text, sizeof figure.text, "%.*f", decimals, value);
    if (dp_scan_number(figure.text, NULL) == 0) /* no "-0.00" */
        snprintf(figure.text, sizeof figure.text, "%.*f", decimals, 0.0);
    return figure;
}

int cli_decimals(double size)
{
    int decimals = 0;
    for (size = fabs(size); size > 0 && size < 1000; size *= 10)
        decimals++;
    return decimals > 8 ? CLI_SCIENTIFIC : decimals;
}

/* Cuts off the first of the endings that `name` has, and returns its words. */
static const char *cut_ending(char *name, const char *const endings[][2], int count)
{
    for (int i = 0; i < count; i++) {
        if (strlen(name) > strlen(endings[i][0]) && dp_name_ends_with(name, endings[i][0])) {
            name[strlen(name) - strlen(endings[i][0])] = '\0';
            return endings[i][1];
        }
    }
    return "";
}

cli_label cli_label_of(const char *column)
{
    static const char *const PARTS[][2] = {
        {"_fit", "estimate"}, {"_low", "low"}, {"_high", "high"}};
    static const char *const UNITS[][2] = {{"_g", "g"},   {"_kg", "kg"}, {"_mm", "mm"},
                                           {"_cm", "cm"}, {"_px", "px"}, {"_mm2", "mm\u00b2"}};
    cli_label label;
    snprintf(label.name, sizeof label.name, "%s", column);
    label.part = cut_ending(label.name, PARTS, DP_COUNT(PARTS));
    label.unit = cut_ending(label.name, UNITS, DP_COUNT(UNITS));
    for (char *joint = label.name; (joint = strchr(joint, '_'));)
        *joint = ' ';
    *label.name = (char)toupper((unsigned char)*label.name);
    snprintf(label.whole, sizeof label.whole, *label.unit ? "%s (%s)" : "%s%s", label.name,
             label.unit);
    return label;
}
