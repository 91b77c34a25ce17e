/* Where the rows of a `measure` report wait until the page is written: a file without a name. */
#ifndef DP_CLI_SPOOL_H
#define DP_CLI_SPOOL_H

#include "tools/cli/measure/report.h"

/* In the order that the page lists them. */
typedef enum { CLI_CHECK, CLI_ERROR, CLI_EMPTY, CLI_OK, CLI_STATUS_COUNT } cli_row_status;

typedef struct cli_spool {
    FILE *file;
    size_t row_size; /* up to the end of the values that there are */
    int rows[CLI_STATUS_COUNT], combined[CLI_STATUS_COUNT];
    size_t shared;   /* how much of each photo's path is the folder that they are all in */
    json_t *folders; /* the number of each folder within that, in the order of those */
} cli_spool;

typedef struct {
    cli_row_status status;
    int combined;                  /* whether it is from several photos of one animal */
    int folder;                    /* its number, unless it is combined */
    int grade;                     /* -1 for none */
    double values[DP_MAX_COLUMNS]; /* as in the table, so that a spreadsheet agrees */
} cli_spooled_row;

/* Shows `visit` each row that has this status, and the HTML of its first cells. */
typedef void cli_spool_visitor(void *user, const cli_spooled_row *row, const char *cells);
dp_status cli_spool_read(const cli_spool *spool, cli_row_status status, cli_spool_visitor *visit,
                         void *user, dp_error *err);

/* The headings over those cells. */
void cli_spool_headings(const cli_table *table, FILE *to);

/* Without one there are no poses and no scores. */
bool cli_has_network(const dp_row_layout *layout);

dp_status cli_measure_page(const cli_report *report, FILE *to, dp_error *err);

#endif
