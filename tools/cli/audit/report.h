/* What an audit prints. */
#ifndef DP_CLI_AUDIT_REPORT_H
#define DP_CLI_AUDIT_REPORT_H

#include "nets/decapod.h"
#include "regress/text.h"

/* Each photo's stages, then each of its animals'. With `steps`, a row for each step of each run. */
void cli_print_record(const dp_record *record, bool steps);

/* What the table shows of a stage's notes, of a note, and of a step's shape. */
int cli_notes_shown(const dp_audited_stage *stage);
const char *cli_note_value(const dp_audited_note *note, dp_numeral *room);
typedef struct {
    char text[64];
} cli_shape;
cli_shape cli_step_shape(const dp_audited_step *step);

/* The verdicts. The first returns whether a step is out of bound. */
bool cli_print_check(FILE *to, const dp_record *record);
void cli_print_comparison(FILE *to, const dp_record *record, const dp_record *recorded,
                          dp_finding first);

/* The whole page of --report. The caller checks the stream. */
void cli_audit_page(const dp_record *record, const char *verdict, bool failed, bool steps,
                    FILE *to);

#endif
