/* Delimited text cut into rows of trimmed cells, by libcsv. Rows with nothing in them are gone. */
#ifndef DP_CELLS_H
#define DP_CELLS_H

#include <stdbool.h>
#include <stddef.h>

#include "engine/base/status.h"

enum { DP_MAX_COLUMNS = 2000 };

typedef struct {
    int first, count; /* in `starts`; empty cells at the end do not count */
    int line;
} dp_cell_row;

typedef struct {
    char *text;
    int *starts;
    dp_cell_row *rows;
    int row_count;
} dp_cells;

/* Starts at `first_line`, counted from 1. Unless `strict`, any quoting passes.
 * The caller clears `out`, even after a failure. */
dp_status dp_cells_cut(const char *text, size_t size, char separator, int first_line, bool strict,
                       dp_cells *out, dp_error *err);
void dp_cells_clear(dp_cells *cells);

/* Empty for a column that the row does not have. */
const char *dp_cells_at(const dp_cells *cells, int row, int column);

#endif
