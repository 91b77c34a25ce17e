/* The table that `measure` writes, as CSV or JSON Lines. */
#ifndef DP_CLI_ROWS_H
#define DP_CLI_ROWS_H

#include "nets/decapod.h"
#include "tools/cli/common/output.h"

typedef struct {
    const dp_row_layout *layout;
    const dp_grades *grades; /* NULL: no such column */
    bool has_frames;         /* there are columns for a frame's number and time */
    bool as_json;
    cli_output output;
} cli_table;

/* What became of one photo. */
typedef struct {
    const char *image;
    const char *failure; /* NULL if it was measured */
    dp_animals animals;
    dp_frame frame; /* a file's has no number or time */
} cli_result;

/* Opens a table whose columns are set. With `append`, an existing file must have the same ones. */
dp_status cli_table_open(cli_table *table, const char *path, bool append, dp_error *err);

/* Writes a row for each animal, or one that says why there is none: all of them, or none. */
dp_status cli_table_add(cli_table *table, const cli_result *result, dp_error *err);

#endif
