/* The options of `decapod audit`, and what it does before and after the work that it watches. */
#ifndef DP_CLI_AUDITING_H
#define DP_CLI_AUDITING_H

#include "nets/decapod.h"
#include "tools/cli/cli.h"
#include "tools/cli/common/output.h"

enum {
    AUDIT_RECORD = 0x1000,
    AUDIT_AGAINST,
    AUDIT_TENSORS,
    AUDIT_CHECK,
    AUDIT_STEPS,
    AUDIT_EXPLAIN,
    AUDIT_REPORT,
    AUDIT_END
};
enum { AUDIT_OPTION_COUNT = AUDIT_END - AUDIT_RECORD };

/* clang-format off */
#define AUDIT_OPTIONS                                                                              \
    {"record", required_argument, NULL, AUDIT_RECORD},                                             \
    {"against", required_argument, NULL, AUDIT_AGAINST},                                           \
    {"tensors", no_argument, NULL, AUDIT_TENSORS}, {"check", no_argument, NULL, AUDIT_CHECK},      \
    {"report", required_argument, NULL, AUDIT_REPORT},                                             \
    {"steps", no_argument, NULL, AUDIT_STEPS}, {"explain", required_argument, NULL, AUDIT_EXPLAIN}
/* clang-format on */

typedef struct {
    const char *record_path, *against_path, *report_path, *element;
    bool tensors, check, steps;
    bool dense; /* once open: any element may be asked for, and no record would be altered */

    dp_record *recorded;
    dp_audit *audit;
    dp_explainer *explainer;
    const dp_trace *trace; /* for the runners */
    dp_trace both;         /* of the audit and the explainer */
    cli_output output, report;
    dp_error trouble; /* why the last input that failed did */
} cli_auditing;

/* Takes one of those options; false for any other. */
bool cli_auditing_option(int option, cli_auditing *auditing);

/* Close it even after a failure. The caller sees to it that the record is none of the inputs. */
dp_status cli_auditing_open(cli_auditing *auditing, dp_error *err);

/* Refuses another output that is one of the records. */
dp_status cli_auditing_spare(const cli_auditing *auditing, const char *output, dp_error *err);

/* The first begins a photo, which is NULL if it could not be read; `frame` is 0 for a file. The
 * second may end it with a failure's cause. They do nothing without `auditing`. */
void cli_auditing_photo(cli_auditing *auditing, const char *path, int64_t frame,
                        const dp_image *photo);
void cli_auditing_failure(cli_auditing *auditing, const char *cause);

/* Says on standard error, and in the report, that an input failed. Returns true. */
bool cli_auditing_trouble(cli_auditing *auditing, const char *path, const char *cause);

/* Compares, writes the record and reports. Sets `*found` if that names a fault or a difference. */
dp_status cli_auditing_finish(cli_auditing *auditing, bool *found, dp_error *err);
void cli_auditing_close(cli_auditing *auditing);

/* `decapod measure`; with `auditing`, its rows go only where -o says. */
int cli_run_measure(int argc, char **argv, cli_auditing *auditing);
int cli_audit_watch(int argc, char **argv, cli_auditing *auditing);

#endif
