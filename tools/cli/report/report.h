/* --report FILE.html: what each verb calls. docs/reports.md describes the pages. */
#ifndef DP_CLI_REPORT_H
#define DP_CLI_REPORT_H

#include "tools/cli/bench_report.h"
#include "tools/cli/rows.h"

enum { OPTION_REPORT = 0x2000 };

/* clang-format off */
#define REPORT_OPTION {"report", required_argument, NULL, OPTION_REPORT}
/* clang-format on */
#define REPORT_HELP "  --report FILE.html writes one page to read, print or mail\n"

/* Takes `optarg`; false, after a message, unless it names an HTML file. */
bool cli_report_path(const char **path);

/* Each writes a whole page. The caller checks the stream. */
dp_status cli_fit_page(const dp_fitting_request *request, const dp_fitting *fitting,
                       const char *notes, FILE *to, dp_error *err);
dp_status cli_watch_page(dp_logbook *book, const char *database, int hours, FILE *to,
                         dp_error *err);
void cli_bench_page(const cli_benchmark *found, FILE *to);
void cli_audit_page(const dp_record *record, const char *verdict, bool failed, bool steps,
                    FILE *to);

/* The report of `measure`. Its rows wait on the disk, so memory stays level. Without a `path`, the
 * calls that return a status do nothing. */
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
