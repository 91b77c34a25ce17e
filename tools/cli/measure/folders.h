/* A `measure` report's figures for each folder of photos, which is often a tank. */
#ifndef DP_CLI_FOLDERS_H
#define DP_CLI_FOLDERS_H

#include "tools/cli/measure/report.h"
#include "tools/cli/report/page.h"

/* The column that the page's figures are about. */
typedef struct {
    int column; /* in the layout */
    const cli_label *label;
    int decimals;
    bool has_total;
} cli_lead;

/* Writes nothing for photos in one folder. No row may be combined. */
dp_status cli_folders_write(const cli_report *report, const cli_lead *lead, FILE *to,
                            dp_error *err);

#endif
