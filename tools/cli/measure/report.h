/* The report of `measure`. Its rows wait on the disk, so memory stays level. Without a `path`, the
 * calls that return a status do nothing. */
#ifndef DP_CLI_MEASURE_REPORT_H
#define DP_CLI_MEASURE_REPORT_H

#include <jansson.h>

#include "tools/cli/measure/rows.h"

typedef struct {
    const char *path, *species;
    const cli_table *table;
    const char *const *photos; /* of this shard */
    int photo_count;
    int shard, shard_count; /* counted from 1; 0 for a whole batch */

    cli_output page;
    struct cli_spool *spool;
} cli_report;

/* Close it even after a failure. */
dp_status cli_report_open(cli_report *report, dp_error *err);
void cli_report_close(cli_report *report);

/* The pictures for a photo's rows, from any thread; NULL without memory. */
json_t *cli_report_pictures(const cli_report *report, const dp_image *photo,
                            const dp_animals *animals);

/* Reads neither pixels nor figures. `pictures` may be NULL. */
dp_status cli_report_add(cli_report *report, const cli_result *result, const json_t *pictures,
                         dp_error *err);
dp_status cli_report_finish(cli_report *report, dp_error *err);

#endif
