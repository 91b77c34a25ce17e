/* What the parts of `decapod measure` share. */
#ifndef DP_CLI_MEASURE_JOB_H
#define DP_CLI_MEASURE_JOB_H

#include "tools/cli/audit/auditing.h"
#include "tools/cli/batch/batch.h"
#include "tools/cli/common/overlays.h"
#include "tools/cli/measure/measuring.h"
#include "tools/cli/measure/report.h"
#include "tools/cli/measure/rows.h"
#include "tools/cli/report/option.h"

typedef struct {
    int64_t seen, sure, doubtful, empty, failed, graded[DP_MAX_LIMITS + 1];
    int combined, combined_sure;
} cli_tally;

typedef struct {
    cli_measuring setup;
    cli_batch batch;
    const char *overlay_folder;
    cli_auditing *auditing; /* NULL unless this is `audit measure` */

    dp_image usual; /* the size of photo that a bare --scale is taken to be for */
    cli_overlays overlays;
    cli_table table;
    cli_report report;
    cli_tally tally;
    bool overlay_failed;
} cli_measure_job;

/* Measures, draws on and frees the frame's photo, on any thread. `trouble` is NULL, or why there is
 * no photo. Gives a batch's outcome, or NULL without memory. */
json_t *cli_measure_frame(const cli_measure_job *job, dp_measurer *measurer, int index,
                          dp_frame frame, const dp_error *trouble);

/* Writes an outcome's rows, and counts them. A file's frame is all zero. */
dp_status cli_write_outcome(cli_measure_job *job, int index, dp_frame frame, json_t *outcome,
                            dp_error *err);

/* The rows that come after the photos': one for each of morph's animals. */
dp_status cli_write_combined(cli_measure_job *job, dp_error *err);

#endif
