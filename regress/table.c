#include "regress/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "regress/text.h"

enum { HEAD_BYTES = 1 << 17, HEAD_ROWS = 100 };
enum { POINT = 1, COMMA = 2 };

/* Excel may save all of its 1,048,576 rows, however many are empty. */
static const dp_text_limits LIMITS = {.megabytes = 256, .lines = 2000000};

/* Squares and sums of such values stay finite. */
static const double LARGEST = 1e100;

typedef struct {
    char separator;
    int line, score;
} header_guess;

static int header_score(const dp_cells *cells, int row, const char *const *expected)
{
    int names = 0;
    bool any_expected = false;
    for (int column = 0; column < cells->rows[row].count; column++) {
        const char *text = dp_cells_at(cells, row, column);
        names += *text && !dp_spell(text).is_number;
        any_expected = any_expected || dp_heading_among(text, expected);
    }
    return names + (any_expected ? DP_MAX_COLUMNS : 0);
}

/* The header is the first row with the most names, under the separator that gives it those. */
static dp_status find_header(const char *text, size_t size, const char *const *expected,
                             header_guess *best, dp_error *err)
{
    *best = (header_guess){',', 1, 0};
    for (const char *separator = "\t,;|"; *separator; separator++) {
        dp_cells head;
        dp_status status = dp_cells_cut(text, size < HEAD_BYTES ? size : HEAD_BYTES, *separator, 1,
                                        false, &head, err);
        for (int row = 0; row < head.row_count && row < HEAD_ROWS; row++) {
            int score = header_score(&head, row, expected);
            if (score > best->score)
                *best = (header_guess){*separator, head.rows[row].line, score};
        }
        dp_cells_clear(&head);
        if (status != DP_OK)
            return status;
    }
    return DP_OK;
}

static bool repeats_header(const dp_table *table, int row)
{
    for (int column = 0; column < table->columns; column++) {
        const char *text = dp_cells_at(&table->cells, row, column);
        if (!dp_same_name(text + dp_byte_order_mark(text), dp_table_heading(table, column)))
            return false;
    }
    return true;
}

/* Tables joined end to end repeat their header. */
static dp_status keep_rows(dp_table *table, dp_error *err)
{
    dp_cell_row *rows = table->cells.rows;
    table->columns = rows[0].count;
    for (int column = 0; column < table->columns; column++) {
        const char *name = dp_table_heading(table, column);
        if (*name && dp_table_find(table, name) != column)
            return dp_fail(err, DP_BAD_FILE, "line %d: two columns are named '%s'", rows[0].line,
                           name);
    }
    for (int row = 1; row < table->cells.row_count; row++) {
        if (rows[row].count > table->columns)
            return dp_fail(err, DP_BAD_FILE,
                           "line %d: %d cells, but the header on line %d names %d columns",
                           rows[row].line, rows[row].count, rows[0].line, table->columns);
        if (!repeats_header(table, row))
            rows[++table->rows] = rows[row];
    }
    return DP_OK;
}

static int mark_bit(char mark)
{
    return mark == '.' ? POINT : mark == ',' ? COMMA : 0;
}

static char only_mark(int bits)
{
    return bits == POINT ? '.' : bits == COMMA ? ',' : 0;
}

/* A column goes by its own clear numbers, or else by the table's, or else by the separator. */
static void find_decimal_marks(dp_table *table, char separator)
{
    int anywhere = 0, thousands = 0;
    for (int row = 0; row < table->rows; row++) {
        for (int column = 0; column < table->cells.rows[row + 1].count; column++) {
            dp_spelling cell = dp_spell(dp_table_text(table, row, column));
            if (!cell.is_number || cell.ambiguous)
                continue;
            table->marks[column] |= mark_bit(cell.mark);
            anywhere |= mark_bit(cell.mark);
            thousands |= mark_bit(cell.thousands);
        }
    }
    table->thousands = only_mark(thousands & ~anywhere);
    if (!anywhere)
        anywhere = separator == ';' ? COMMA : POINT;
    for (int column = 0; column < table->columns; column++)
        table->marks[column] = only_mark(table->marks[column] ? table->marks[column] : anywhere);
}

static dp_status parse(const char *text, size_t size, const char *const *expected, dp_table *table,
                       dp_error *err)
{
    if (memchr(text, '\0', size))
        return dp_fail(err, DP_BAD_FILE, "is not UTF-8 text; save the sheet as \"CSV UTF-8\"");
    if (strncmp(text, "{\"", 2) == 0)
        return dp_fail(err, DP_BAD_FILE, "is JSON, but a table must be CSV");
    header_guess header;
    DP_TRY(find_header(text, size, expected, &header, err));
    DP_TRY(dp_cells_cut(text, size, header.separator, header.line, true, &table->cells, err));
    if (!table->cells.row_count)
        return dp_fail(err, DP_BAD_FILE, "is empty");
    DP_TRY(keep_rows(table, err));
    find_decimal_marks(table, header.separator);
    return DP_OK;
}

dp_status dp_table_read(const char *path, const char *const *expected, dp_table *out, dp_error *err)
{
    *out = (dp_table){.name = strcmp(path, "-") == 0 ? "standard input" : path};
    char *text;
    size_t size;
    dp_status status = dp_read_text(path, LIMITS, &text, &size, err);
    if (status == DP_OK) {
        size_t mark = dp_byte_order_mark(text);
        status = parse(text + mark, size - mark, expected, out, err);
        free(text);
    }
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", out->name);
}

void dp_table_clear(dp_table *table)
{
    dp_cells_clear(&table->cells);
}

int dp_table_find(const dp_table *table, const char *name)
{
    for (int column = 0; column < table->columns; column++)
        if (dp_same_heading(name, dp_table_heading(table, column)))
            return column;
    return -1;
}

dp_status dp_table_lacks(const dp_table *table, const char *name, dp_error *err)
{
    char headings[300] = "";
    for (int column = 0; column < table->columns; column++)
        dp_append(headings, sizeof headings, ", ", dp_table_heading(table, column));
    return dp_fail(err, DP_BAD_DATA, "%s: no column '%s'; line %d has: %s", table->name, name,
                   table->cells.rows[0].line, headings);
}

const char *dp_table_heading(const dp_table *table, int column)
{
    return dp_cells_at(&table->cells, 0, column);
}

const char *dp_table_text(const dp_table *table, int row, int column)
{
    return dp_cells_at(&table->cells, row + 1, column);
}

int dp_table_line(const dp_table *table, int row)
{
    return table->cells.rows[row + 1].line;
}

dp_spelling dp_table_spelling(const dp_table *table, int row, int column)
{
    dp_spelling cell = dp_spell(dp_table_text(table, row, column));
    if (cell.ambiguous && cell.mark == table->thousands) {
        char *point = strchr(cell.plain, '.');
        memmove(point, point + 1, strlen(point));
    }
    if (cell.ambiguous)
        cell.ambiguous = cell.mark != table->thousands && cell.mark != table->marks[column];
    return cell;
}

dp_cell_type dp_table_type(const dp_table *table, int row, int column)
{
    dp_spelling cell = dp_table_spelling(table, row, column);
    if (!cell.is_number)
        return dp_is_blank(dp_table_text(table, row, column)) ? DP_CELL_BLANK : DP_CELL_TEXT;
    return cell.ambiguous ? DP_CELL_AMBIGUOUS : DP_CELL_NUMBER;
}

dp_status dp_table_number(const dp_table *table, int row, int column, double *out, dp_error *err)
{
    const char *text = dp_table_text(table, row, column);
    dp_cell_type type = dp_table_type(table, row, column);
    *out = NAN;
    if (type == DP_CELL_NUMBER)
        *out = dp_scan_number(dp_table_spelling(table, row, column).plain, NULL);
    if (type == DP_CELL_BLANK || fabs(*out) <= LARGEST)
        return DP_OK;
    const char *cause = "is too large";
    if (type == DP_CELL_TEXT)
        cause = "is not a number; give a bare number or leave the cell empty";
    if (type == DP_CELL_AMBIGUOUS)
        cause = "may be a decimal or thousands; use one decimal mark and no thousands mark";
    return dp_fail(err, DP_BAD_DATA, "%s: line %d: %s '%.40s' %s", table->name,
                   dp_table_line(table, row), dp_table_heading(table, column), text, cause);
}
