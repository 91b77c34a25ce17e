#include "tools/cli/report/grid.h"

#include <math.h>
#include <string.h>

#include "geometry/shape/plane.h"
#include "regress/markup.h"

/* The rest wait in a template, where a browser neither lays them out nor decodes their pictures. */
enum { ROWS_AT_FIRST = 200 };
enum { WRAPPED_FROM = 32 }; /* letters */

cli_grid cli_grid_begin(FILE *to, const char *title, const char *aside)
{
    fputs("<section class='card grid'>", to);
    cli_element(to, "h3", "%s", title);
    if (aside)
        cli_element(to, "p class=aside", "%s", aside);
    fputs("\n<div class=scroller><table><thead><tr>", to);
    return (cli_grid){.to = to};
}

void cli_grid_row(cli_grid *grid, cli_tone tone)
{
    fputs(grid->rows == 0 ? "<tbody>" : grid->rows == ROWS_AT_FIRST ? "<template>" : "", grid->to);
    fprintf(grid->to, "\n<tr class=%s>", cli_tone_class(tone));
    grid->rows++;
}

void cli_grid_end(const cli_grid *grid)
{
    bool paged = grid->rows > ROWS_AT_FIRST;
    fprintf(grid->to, "%s</table></div>\n", paged ? "</template>" : "");
    if (paged)
        cli_element(grid->to, "p class='aside tally'", "%d of %d rows; a browser shows the rest",
                    ROWS_AT_FIRST, grid->rows);
    fputs("</section>\n", grid->to);
}

void cli_text_heading(FILE *to, const char *name)
{
    cli_element(to, "th class=t", "%s", name);
}

void cli_number_heading(FILE *to, const char *name, const char *unit)
{
    fputs("<th>", to);
    dp_markup_write(to, name);
    cli_element(to, "small", "%s", unit);
}

void cli_headings(FILE *to, const char *list)
{
    for (int length; *list; list += length + (list[length] == '|')) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", length = (int)strcspn(list, "|"), list);
        char *unit = strchr(name, ':');
        if (unit) {
            *unit = '\0';
            cli_number_heading(to, name, unit + 1);
        } else {
            cli_text_heading(to, name);
        }
    }
}

static void open_text_cell(FILE *to, const char *text)
{
    fputs(strlen(text) > WRAPPED_FROM ? "<td class='t long'>" : "<td class=t>", to);
}

void cli_text_cell(FILE *to, const char *text)
{
    open_text_cell(to, text ? text : "");
    dp_markup_write(to, text ? text : "");
}

void cli_path_cell(FILE *to, const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (!slash) {
        cli_text_cell(to, path);
        return;
    }
    open_text_cell(to, slash + 1);
    cli_element(to, "i", "%.*s", (int)(slash + 1 - path), path);
    dp_markup_write(to, slash + 1);
}

void cli_number_cell(FILE *to, double value, int decimals)
{
    fprintf(to, "<td>%s", cli_figure(value, decimals).text);
}

void cli_badge_cell(FILE *to, const char *word, const char *remark)
{
    fputs("<td class=t>", to);
    if (*word)
        cli_element(to, "b", "%s", word);
    if (*remark)
        cli_element(to, "small", " %s", remark);
}

void cli_share_cell(FILE *to, double share)
{
    if (isnan(share))
        cli_number_cell(to, NAN, 0);
    else
        fprintf(to, "<td class=share style=--share:%.1f%%>%s", 100 * dp_between(share, 0, 1),
                cli_figure(100 * share, 1).text);
}

void cli_picture_cell(FILE *to, const char *base64)
{
    fputs("<td class=p>", to);
    if (!base64)
        return;
    fputs("<img alt=overlay src='data:image/jpeg;base64,", to);
    dp_markup_write(to, base64);
    fputs("'>", to);
}
