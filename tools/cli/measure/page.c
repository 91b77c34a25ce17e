/* The report of `measure`: a batch in figures, and then each of its rows. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "tools/cli/measure/folders.h"
#include "tools/cli/measure/spool.h"
#include "tools/cli/report/grid.h"
#include "tools/cli/report/plot.h"

typedef struct {
    int index; /* in the layout */
    cli_label label;
    double *values; /* of the animals that count */
    dp_summary summary;
    int decimals;
} column;

typedef struct {
    const cli_report *report;
    const cli_spool *spool;
    const dp_grades *grades;
    column columns[DP_MAX_COLUMNS]; /* the one that is graded or else the headline, then others */
    int column_count;

    bool by_combined; /* where photos were combined, the figures are of those rows alone */
    int counted, graded[DP_MAX_LIMITS + 1];
    double grade_totals[DP_MAX_LIMITS + 1];
    cli_grid grid;
} batch_page;

static bool is_weight(const cli_label *label)
{
    return strcmp(label->unit, "g") == 0 || strcmp(label->unit, "kg") == 0 ||
           strcasestr(label->name, "weight");
}

static void add_column(batch_page *page, int index)
{
    for (int i = 0; i < page->column_count; i++)
        if (page->columns[i].index == index)
            return;
    page->columns[page->column_count++] =
        (column){index, .label = cli_label_of(page->report->table->layout->names[index])};
}

/* A size in space goes before the same in pixels. */
static int lead_of(const dp_row_layout *layout)
{
    bool in_space = layout->first_in_space < layout->first_estimate &&
                    dp_name_ends_with(layout->names[layout->headline], "_px");
    return layout->headline + (in_space ? layout->first_in_space : 0);
}

/* Estimates come first, then sizes, then ratios. With millimetres, pixels are left out. */
static void choose_columns(batch_page *page)
{
    const dp_row_layout *layout = page->report->table->layout;
    add_column(page, page->grades ? page->grades->column : lead_of(layout));
    for (int i = layout->first_estimate; i < layout->count; i++)
        add_column(page, i);
    const char *unit = strstr(layout->names[layout->first_estimate - 1], "_mm") ? "_mm" : "_px";
    for (int i = 0; i < layout->first_estimate; i++)
        if (strstr(layout->names[i], unit))
            add_column(page, i);
    for (int i = 0; i < layout->first_estimate; i++)
        if (!*cli_label_of(layout->names[i]).unit &&
            (cli_has_network(layout) || strcmp(layout->names[i], "score") != 0))
            add_column(page, i);
}

static void gather_row(void *user, const cli_spooled_row *row, const char *cells)
{
    batch_page *page = user;
    (void)cells;
    if (row->combined != page->by_combined)
        return;
    for (column *c = page->columns; c < page->columns + page->column_count; c++)
        c->values[page->counted] = row->values[c->index];
    page->counted++;
    if (row->grade >= 0) {
        page->graded[row->grade]++;
        page->grade_totals[row->grade] += row->values[page->grades->column];
    }
}

static dp_status gather(batch_page *page, dp_error *err)
{
    choose_columns(page);
    page->by_combined = page->spool->combined[CLI_OK] || page->spool->combined[CLI_CHECK];
    column *end = page->columns + page->column_count;
    for (column *c = page->columns; c < end; c++)
        if (!(c->values = calloc((size_t)page->spool->rows[CLI_OK] + 1, sizeof *c->values)))
            return dp_out_of_memory(err);
    DP_TRY(cli_spool_read(page->spool, CLI_OK, gather_row, page, err));
    for (column *c = page->columns; c < end; c++) {
        c->summary = dp_summary_of(c->values, page->counted);
        c->decimals = c->summary.count ? dp_min(cli_decimals(c->summary.median), 3) : 2;
    }
    return DP_OK;
}

static void write_title(const batch_page *page, FILE *to)
{
    const cli_report *batch = page->report;
    const dp_row_layout *layout = batch->table->layout;
    int shared = (int)page->spool->shared;
    char title[160], subject[PATH_MAX + 160];
    snprintf(title, sizeof title, "%s measurements",
             strcasecmp(batch->species, "morph") ? cli_label_of(batch->species).name : "Shrimp");
    snprintf(subject, sizeof subject, "%d photo%s%s%.*s, measured by %s%s", batch->photo_count,
             cli_plural(batch->photo_count), shared ? " in " : "", shared,
             shared ? batch->photos[0] : "", cli_has_network(layout) ? "model " : "",
             layout->method);
    cli_page_begin(to, title, subject);
    if (batch->shard_count > 1)
        cli_notice(to, CLI_PLAIN, "This is shard %d of %d. The other shards' photos are not in it.",
                   batch->shard, batch->shard_count);
}

static void write_tiles(const batch_page *page, FILE *to)
{
    const column *lead = page->columns;
    const dp_summary *all = &lead->summary;
    const char *unit = lead->label.unit;
    bool in_kg = strcmp(unit, "g") == 0 && all->total >= 1000;
    double total = !is_weight(&lead->label) || !all->count ? NAN : all->total / (in_kg ? 1000 : 1);
    int doubtful = (page->by_combined ? page->spool->combined : page->spool->rows)[CLI_CHECK];
    char more[48], mean[128], spread[96], range[128];
    snprintf(more, sizeof more, doubtful ? "and %d to check" : "none doubtful", doubtful);
    snprintf(mean, sizeof mean, "Mean %s", lead->label.name);
    mean[5] = dp_name_letter(mean[5]);
    snprintf(spread, sizeof spread, "standard deviation; %s%% of the mean",
             cli_figure(100 * all->deviation / all->mean, 0).text);
    snprintf(range, sizeof range, "from %s to %s", cli_figure(all->least, lead->decimals).text,
             cli_figure(all->most, lead->decimals).text);
    cli_tile tiles[] = {
        {"Animals", page->counted, .remark = more},
        {mean, all->mean, lead->decimals, unit, *lead->label.part ? "estimated" : "measured"},
        {"Spread", all->deviation, lead->decimals, unit, spread},
        {"Median", all->median, lead->decimals, unit, range},
        {"Total", total, cli_decimals(total), in_kg ? "kg" : unit,
         doubtful ? "without those to check" : "of all the animals"},
    };
    cli_tiles(to, tiles, DP_COUNT(tiles));
}

static void write_warnings(const batch_page *page, FILE *to)
{
    static const char *const WHAT[] = {"%d doubtful measurement%s", "%d photo%s with an error",
                                       "%d photo%s with no animal"};
    char list[192] = "", item[64];
    for (cli_row_status status = 0; status < CLI_OK; status++) {
        snprintf(item, sizeof item, WHAT[status], page->spool->rows[status],
                 cli_plural(page->spool->rows[status]));
        if (page->spool->rows[status])
            dp_append(list, sizeof list, ", ", item);
    }
    if (*list)
        cli_notice(
            to, CLI_DOUBTFUL,
            "To look at: %s. These come first in the table, and are left out of the figures.",
            list);
    if (page->by_combined)
        cli_notice(to, CLI_PLAIN, "The figures count each named animal once, by its combined row.");
    if (page->columns->summary.count < page->counted)
        cli_notice(to, CLI_PLAIN, "%s is known for %d of the %d animals.",
                   page->columns->label.whole, page->columns->summary.count, page->counted);
}

static void write_grades(const batch_page *page, FILE *to)
{
    const column *lead = page->columns;
    cli_grid grid = cli_grid_begin(to, "Grades", "An animal on a limit gets the higher grade.");
    cli_text_heading(to, lead->label.whole);
    cli_headings(to, "Animals:|Share:%");
    cli_number_heading(to, "Mean", lead->label.unit);
    if (is_weight(&lead->label))
        cli_number_heading(to, "Total", lead->label.unit);
    for (int i = 0; i <= page->grades->limit_count; i++) {
        cli_grid_row(&grid, CLI_PLAIN);
        cli_text_cell(to, page->grades->names[i]);
        cli_number_cell(to, page->graded[i], 0);
        cli_share_cell(to, (double)page->graded[i] / lead->summary.count);
        cli_number_cell(to, page->grade_totals[i] / page->graded[i], lead->decimals);
        if (is_weight(&lead->label))
            cli_number_cell(to, page->grade_totals[i], cli_decimals(lead->summary.total));
    }
    cli_grid_end(&grid);
}

static void write_summaries(const batch_page *page, FILE *to)
{
    cli_grid grid = cli_grid_begin(to, "Summary", NULL);
    cli_headings(to, "Measure|Animals:|Mean:|Standard deviation:|Smallest:|Median:|Largest:");
    for (const column *c = page->columns; c < page->columns + page->column_count; c++) {
        const dp_summary *all = &c->summary;
        char name[160];
        if (!all->count || (*c->label.part && strcmp(c->label.part, "estimate") != 0))
            continue;
        snprintf(name, sizeof name, "%s%s", c->label.whole, *c->label.part ? ", estimated" : "");
        cli_grid_row(&grid, CLI_PLAIN);
        cli_text_cell(to, name);
        cli_number_cell(to, all->count, 0);
        double figures[] = {all->mean, all->deviation, all->least, all->median, all->most};
        for (int i = 0; i < DP_COUNT(figures); i++)
            cli_number_cell(to, figures[i], c->decimals);
    }
    cli_grid_end(&grid);
}

static void write_row(void *user, const cli_spooled_row *row, const char *cells)
{
    static const cli_tone TONES[] = {CLI_DOUBTFUL, CLI_BAD, CLI_DOUBTFUL, CLI_GOOD};
    batch_page *page = user;
    FILE *to = page->grid.to;
    cli_grid_row(&page->grid, TONES[row->status]);
    fputs(cells, to);
    if (page->grades)
        cli_text_cell(to, row->grade < 0 ? NULL : page->grades->names[row->grade]);
    for (const column *c = page->columns; c < page->columns + page->column_count; c++)
        cli_number_cell(to, row->values[c->index], c->decimals);
}

static dp_status write_rows(batch_page *page, FILE *to, dp_error *err)
{
    const cli_table *table = page->report->table;
    bool estimates = table->layout->first_estimate < table->layout->count;
    page->grid = cli_grid_begin(
        to, "Each animal",
        estimates ? "Nine true values in ten should lie between low and high." : NULL);
    cli_spool_headings(table, to);
    if (page->grades)
        cli_text_heading(to, "Grade");
    for (const column *c = page->columns; c < page->columns + page->column_count; c++) {
        char unit[32] = "";
        dp_append(unit, sizeof unit, "", c->label.part);
        dp_append(unit, sizeof unit, *c->label.unit ? ", " : "", c->label.unit);
        cli_number_heading(to, c->label.name, unit);
    }
    for (cli_row_status status = 0; status < CLI_STATUS_COUNT; status++)
        DP_TRY(cli_spool_read(page->spool, status, write_row, page, err));
    cli_grid_end(&page->grid);
    return DP_OK;
}

static dp_status write_page(batch_page *page, FILE *to, dp_error *err)
{
    DP_TRY(gather(page, err));
    write_title(page, to);
    write_tiles(page, to);
    write_warnings(page, to);
    const column *lead = page->columns;
    const dp_grades *grades = page->grades;
    if (lead->summary.count) {
        fputs("<div class=beside>", to);
        cli_plot_histogram(to, &lead->label, lead->values, lead->summary.count,
                           grades ? grades->limits : NULL, grades ? grades->limit_count : 0);
        if (grades)
            write_grades(page, to);
        fputs("</div>\n", to);
    }
    cli_lead figures = {lead->index, &lead->label, lead->decimals, is_weight(&lead->label)};
    if (page->counted && !page->by_combined)
        DP_TRY(cli_folders_write(page->report, &figures, to, err));
    if (page->counted)
        write_summaries(page, to);
    DP_TRY(write_rows(page, to, err));
    cli_page_end(to);
    return DP_OK;
}

dp_status cli_measure_page(const cli_report *report, FILE *to, dp_error *err)
{
    batch_page *page = calloc(1, sizeof *page);
    if (!page)
        return dp_out_of_memory(err);
    page->report = report;
    page->spool = report->spool;
    page->grades = report->table->grades;
    dp_status status = write_page(page, to, err);
    for (int i = 0; i < page->column_count; i++)
        free(page->columns[i].values);
    free(page);
    return status;
}
