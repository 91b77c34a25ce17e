#include "regress/cells.h"

#include <csv.h>
#include <string.h>

#include "engine/base/fail.h"
#include "regress/csv_write.h"

typedef struct {
    dp_cells *out;
    dp_cell_row row; /* the one being cut */
    int column, used, start_room, row_room;
    dp_status status;
    dp_error *err;
} cutter;

/* Room for item number `index`; NULL if there is none to be had. */
static void *with_room(cutter *c, void *items, size_t item_size, int index, int *room)
{
    if (index < *room)
        return items;
    *room = 2 * index + 256;
    void *grown = realloc(items, *room * item_size);
    if (!grown)
        c->status = dp_out_of_memory(c->err);
    return grown;
}

static size_t space_at(const char *text, size_t left)
{
    if (left >= 2 && memcmp(text, "\u00a0", 2) == 0)
        return 2;
    return left >= 1 && strchr(" \t\r\n", *text);
}

/* Copies the text without the space around it, or the guard that our writer put before it. */
static size_t copy_trimmed(const char *text, size_t size, char *to)
{
    for (size_t space; (space = space_at(text, size)); size -= space)
        text += space;
    size_t length = 0;
    for (size_t at = 0; at < size;) {
        size_t space = space_at(text + at, size - at);
        at += space ? space : 1;
        length = space ? length : at;
    }
    if (length)
        memcpy(to, text, length);
    to[length] = '\0';
    if (to[0] == '\'' && dp_csv_needs_guard(to))
        memmove(to, to + 1, length--);
    return length;
}

static void end_cell(void *text, size_t size, void *context)
{
    cutter *c = context;
    if (c->status != DP_OK)
        return;
    size_t length = copy_trimmed(text, size, c->out->text + c->used);
    int column = c->column++;
    if (column >= DP_MAX_COLUMNS) {
        if (length)
            c->status = dp_fail(c->err, DP_BAD_FILE, "more than %d columns", DP_MAX_COLUMNS);
        return;
    }
    int index = c->row.first + column;
    int *starts = with_room(c, c->out->starts, sizeof *starts, index, &c->start_room);
    if (!starts)
        return;
    c->out->starts = starts;
    starts[index] = c->used;
    c->used += (int)length + 1;
    if (length)
        c->row.count = column + 1;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    cutter *c = context;
    c->column = 0;
    if (c->status != DP_OK || !c->row.count)
        return;
    dp_cell_row *rows = with_room(c, c->out->rows, sizeof *rows, c->out->row_count, &c->row_room);
    if (!rows)
        return;
    c->out->rows = rows;
    rows[c->out->row_count++] = c->row;
    c->row = (dp_cell_row){.first = c->row.first + c->row.count, .line = c->row.line};
}

static size_t line_length(const char *text, size_t size)
{
    size_t length = 0;
    while (length < size && text[length] != '\n' && text[length] != '\r')
        length++;
    if (length + 1 < size && text[length] == '\r' && text[length + 1] == '\n')
        length++;
    return length + (length < size);
}

/* libcsv counts no lines, so it gets one at a time. */
static void feed(struct csv_parser *parser, const char *text, size_t size, int first_line,
                 cutter *c)
{
    bool between_rows = true, parsed = true;
    for (int line = 1; size && parsed && c->status == DP_OK; line++) {
        size_t length = line_length(text, size);
        if (between_rows)
            c->row.line = line;
        if (line >= first_line)
            parsed = csv_parse(parser, text, length, end_cell, end_row, c) == length;
        between_rows = !parser->quoted;
        text += length;
        size -= length;
    }
    if (c->status != DP_OK || (parsed && csv_fini(parser, end_cell, end_row, c) == 0))
        return;
    c->status = csv_error(parser) == CSV_EPARSE
                    ? dp_fail(c->err, DP_BAD_FILE, "a quotation mark is stray or never closed")
                    : dp_out_of_memory(c->err);
}

dp_status dp_cells_cut(const char *text, size_t size, char separator, int first_line, bool strict,
                       dp_cells *out, dp_error *err)
{
    *out = (dp_cells){.text = malloc(size + 2)};
    struct csv_parser parser;
    if (!out->text || csv_init(&parser, strict ? CSV_STRICT | CSV_STRICT_FINI : 0) != 0)
        return dp_out_of_memory(err);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, 1 << 20);
    cutter c = {.out = out, .err = err};
    feed(&parser, text, size, first_line, &c);
    csv_free(&parser);
    return c.status == DP_OK ? DP_OK : dp_fail_in(err, c.status, "line %d", c.row.line);
}

void dp_cells_clear(dp_cells *cells)
{
    free(cells->text);
    free(cells->starts);
    free(cells->rows);
    *cells = (dp_cells){0};
}

const char *dp_cells_at(const dp_cells *cells, int row, int column)
{
    const dp_cell_row *found = &cells->rows[row];
    if (column < 0 || column >= found->count)
        return "";
    return cells->text + cells->starts[found->first + column];
}
