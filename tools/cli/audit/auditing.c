#include "tools/cli/audit/auditing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/audit/report.h"
#include "tools/cli/common/inputs.h"
#include "tools/cli/report/option.h"

bool cli_auditing_option(int option, cli_auditing *auditing)
{
    if (option < AUDIT_RECORD || option >= AUDIT_END)
        return false;
    if (option == AUDIT_REPORT)
        return cli_report_path(&auditing->report_path);
    if (option == AUDIT_RECORD || option == AUDIT_AGAINST)
        *(option == AUDIT_RECORD ? &auditing->record_path : &auditing->against_path) = optarg;
    if (option == AUDIT_EXPLAIN)
        auditing->element = optarg;
    auditing->tensors |= option == AUDIT_TENSORS;
    auditing->check |= option == AUDIT_CHECK;
    auditing->steps |= option == AUDIT_STEPS;
    return true;
}

static void tell_both(void *user, const dp_event *event)
{
    const cli_auditing *auditing = user;
    const dp_trace explainer = dp_explainer_trace(auditing->explainer);
    dp_trace_emit(dp_audit_trace(auditing->audit), *event);
    dp_trace_emit(&explainer, *event);
}

static dp_status add_explainer(cli_auditing *auditing, dp_error *err)
{
    dp_element_name element;
    DP_TRY(dp_element_name_read(auditing->element, &element, err));
    DP_TRY(dp_explainer_create(element, &auditing->explainer, err));
    auditing->both = (dp_trace){tell_both, auditing};
    auditing->trace = &auditing->both;
    auditing->dense = !auditing->record_path && !auditing->against_path;
    return DP_OK;
}

dp_status cli_auditing_open(cli_auditing *auditing, dp_error *err)
{
    const char *path = auditing->record_path;
    if (auditing->tensors && !path)
        return dp_fail(err, DP_BAD_ARGUMENT, "--tensors goes with --record FILE");
    if (path && strcmp(path, "-") == 0)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "--record takes a file; the report has standard output");
    const bool has_task = path || auditing->against_path || auditing->element;
    dp_audit_options options = {auditing->check || !has_task, auditing->tensors};
    if (auditing->against_path) {
        DP_TRY(cli_output_spare(path, auditing->against_path, err));
        DP_TRY(dp_record_open(auditing->against_path, &auditing->recorded, err));
        const dp_record *recorded = auditing->recorded;
        options.keep_tensors |= recorded->has_tensors;
        /* The bounds between two kinds of arithmetic rest on this run's drift. */
        options.check |= recorded->has_tensors && recorded->arithmetic != DP_ARITHMETIC_VERSION;
    }
    DP_TRY(dp_audit_create(&options, &auditing->audit, err));
    auditing->trace = dp_audit_trace(auditing->audit);
    if (auditing->element)
        DP_TRY(add_explainer(auditing, err));
    if (auditing->report_path)
        DP_TRY(cli_output_open(auditing->report_path, &auditing->report, err));
    return path ? cli_output_open(path, &auditing->output, err) : DP_OK;
}

dp_status cli_auditing_spare(const cli_auditing *auditing, const char *output, dp_error *err)
{
    DP_TRY(cli_output_spare(output, auditing->against_path, err));
    char *partial = NULL; /* the record's exists already, under whatever spelling */
    if (asprintf(&partial, "%s.partial", output) < 0)
        return dp_out_of_memory(err);
    bool clash = cli_output_spare(partial, auditing->output.partial, NULL) != DP_OK;
    free(partial);
    return clash ? dp_fail(err, DP_BAD_ARGUMENT, "%s cannot be the record as well", output) : DP_OK;
}

void cli_auditing_photo(cli_auditing *auditing, const char *path, int64_t frame,
                        const dp_image *photo)
{
    if (!auditing)
        return;
    char label[32];
    snprintf(label, sizeof label, "frame %" PRId64, frame);
    dp_audit_photo(auditing->audit, frame ? label : path);
    if (photo) {
        dp_stage_begin(auditing->trace, "decode");
        dp_end_with_photo(auditing->trace, "decode", photo);
    }
}

void cli_auditing_failure(cli_auditing *auditing, const char *cause)
{
    if (!auditing || !cause)
        return;
    dp_error_set(&auditing->trouble, "%s", cause);
    dp_note_animal(auditing->trace, -1);
    dp_stage_begin(auditing->trace, "error");
    dp_note_text(auditing->trace, "reason", cause);
    dp_stage_end(auditing->trace, "error", NULL, 0);
}

bool cli_auditing_trouble(cli_auditing *auditing, const char *path, const char *cause)
{
    dp_error_set(&auditing->trouble, "%s: %s", path, cause);
    return cli_refuse("%s: %s", path, cause);
}

/* Returns whether a step is out of bound. */
static bool print_verdicts(FILE *to, const cli_auditing *auditing, const dp_record *record,
                           dp_finding difference)
{
    bool faulty = record->checked && cli_print_check(to, record);
    if (auditing->recorded)
        cli_print_comparison(to, record, auditing->recorded, difference);
    return faulty;
}

/* So that no audit ends without a word. */
static void print_what_else_was_done(const cli_auditing *auditing, const dp_record *record)
{
    bool ran = false;
    for (int i = 0; i < record->stage_count; i++)
        ran |= record->stages[i].steps != NULL;
    if (record->checked && !ran)
        puts("no network ran, so no step was checked in fp64");
    if (auditing->record_path && record->stage_count)
        printf("recorded in %s, %s\n", auditing->record_path,
               auditing->tensors ? "with tensors" : "as hashes");
}

static dp_status write_report(cli_auditing *auditing, const dp_record *record,
                              dp_finding difference, bool found, dp_error *err)
{
    DP_TRY(cli_check_unprotected(auditing->report_path, err)); /* some inputs are named late */
    char verdict[1 << 14] = "";
    const char *trouble = auditing->trouble.message;
    FILE *to = fmemopen(verdict, sizeof verdict - 1, "w");
    if (!to)
        return dp_out_of_memory(err);
    if (*trouble)
        fprintf(to, "an input failed: %s\n", trouble);
    print_verdicts(to, auditing, record, difference);
    fclose(to);
    cli_audit_page(record, verdict, found || *trouble, auditing->steps, auditing->report.stream);
    return cli_output_commit(&auditing->report, err);
}

dp_status cli_auditing_finish(cli_auditing *auditing, bool *found, dp_error *err)
{
    dp_record *record;
    dp_finding difference = {0};
    DP_TRY(dp_audit_record(auditing->audit, &record, err));
    if (auditing->recorded && dp_record_compare(record, auditing->recorded, &difference, err))
        return dp_fail_in(err, DP_BAD_DATA, "%s", auditing->against_path);
    if (auditing->record_path && !record->stage_count) {
        cli_refuse("nothing ran, so %s is not written", auditing->record_path);
    } else if (auditing->record_path) {
        DP_TRY(dp_record_write(record, auditing->tensors, auditing->output.stream, err));
        DP_TRY(cli_output_commit(&auditing->output, err));
    }
    if (!auditing->explainer || record->checked || auditing->recorded)
        cli_print_record(record, auditing->steps);
    *found = print_verdicts(stdout, auditing, record, difference);
    if (!auditing->explainer)
        print_what_else_was_done(auditing, record);
    bool agrees = true;
    if (auditing->explainer)
        DP_TRY(dp_explainer_write(auditing->explainer, stdout, &agrees, err));
    *found |= difference.stage != NULL || !agrees;
    return auditing->report_path ? write_report(auditing, record, difference, *found, err) : DP_OK;
}

void cli_auditing_close(cli_auditing *auditing)
{
    cli_output_discard(&auditing->output);
    cli_output_discard(&auditing->report);
    dp_audit_free(auditing->audit);
    dp_explainer_free(auditing->explainer);
    dp_record_free(auditing->recorded);
}
