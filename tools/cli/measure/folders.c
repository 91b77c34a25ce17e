#include "tools/cli/measure/folders.h"

#include <stdlib.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "tools/cli/measure/spool.h"
#include "tools/cli/report/grid.h"

typedef struct {
    int folder, grade;
    bool counts;
    double value;
} entry;

typedef struct {
    int column, count;
    entry *entries;
    double *values; /* room for one folder's */
} ledger;

static void enter(void *user, const cli_spooled_row *row, const char *cells)
{
    ledger *book = user;
    (void)cells;
    book->entries[book->count++] =
        (entry){row->folder, row->grade, row->status == CLI_OK, row->values[book->column]};
}

static int by_folder(const void *first, const void *second)
{
    return ((const entry *)first)->folder - ((const entry *)second)->folder;
}

static void write_headings(const cli_lead *lead, const dp_grades *grades, FILE *to)
{
    cli_headings(to, "Folder|Animals:|To look at:");
    const char *names[] = {"Mean", "Standard deviation", "Median", "Total"};
    for (int i = 0; i < DP_COUNT(names) - !lead->has_total; i++)
        cli_number_heading(to, names[i], lead->label->unit);
    for (int i = 0; grades && i <= grades->limit_count; i++)
        cli_number_heading(to, grades->names[i], "animals");
}

/* Writes the figures of the folder that starts at `next`, and returns where it ends. */
static const entry *write_figures(const ledger *book, const entry *next, const cli_lead *lead,
                                  const dp_grades *grades, FILE *to)
{
    const entry *first = next;
    int animals = 0, graded[DP_MAX_LIMITS + 1] = {0};
    for (; next < book->entries + book->count && next->folder == first->folder; next++) {
        if (next->counts)
            book->values[animals++] = next->value;
        if (next->counts && next->grade >= 0)
            graded[next->grade]++;
    }
    dp_summary all = dp_summary_of(book->values, animals);
    cli_number_cell(to, animals, 0);
    cli_number_cell(to, (double)(next - first - animals), 0);
    double figures[] = {all.mean, all.deviation, all.median, all.total};
    for (int i = 0; i < DP_COUNT(figures) - !lead->has_total; i++)
        cli_number_cell(to, figures[i], lead->decimals);
    for (int i = 0; grades && i <= grades->limit_count; i++)
        cli_number_cell(to, graded[i], 0);
    return next;
}

static dp_status write_table(const cli_report *report, const cli_lead *lead, ledger *book, FILE *to,
                             dp_error *err)
{
    for (cli_row_status status = 0; status < CLI_STATUS_COUNT; status++)
        DP_TRY(cli_spool_read(report->spool, status, enter, book, err));
    qsort(book->entries, (size_t)book->count, sizeof *book->entries, by_folder);
    cli_grid grid = cli_grid_begin(to, "Each folder", lead->label->whole);
    write_headings(lead, report->table->grades, to);
    const entry *next = book->entries;
    const char *name;
    json_t *number;
    json_object_foreach (report->spool->folders, name, number) {
        cli_grid_row(&grid, CLI_PLAIN);
        cli_text_cell(to, *name ? name : "(no subfolder)");
        next = write_figures(book, next, lead, report->table->grades, to);
    }
    cli_grid_end(&grid);
    return DP_OK;
}

dp_status cli_folders_write(const cli_report *report, const cli_lead *lead, FILE *to, dp_error *err)
{
    if (json_object_size(report->spool->folders) < 2)
        return DP_OK;
    size_t rows = 0;
    for (cli_row_status status = 0; status < CLI_STATUS_COUNT; status++)
        rows += (size_t)report->spool->rows[status];
    ledger book = {lead->column, .entries = calloc(rows, sizeof *book.entries),
                   .values = calloc(rows, sizeof *book.values)};
    dp_status status = book.entries && book.values ? write_table(report, lead, &book, to, err)
                                                   : dp_out_of_memory(err);
    free(book.entries);
    free(book.values);
    return status;
}
