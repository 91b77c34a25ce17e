/* Applying a fit to every row of a table. */
#include <math.h>
#include <stdlib.h>

#include "engine/base/fail.h"
#include "regress/fit_file.h"
#include "regress/notes.h"
#include "regress/predict_write.h"
#include "regress/text.h"

static dp_status estimate_row(const dp_fit *fit, const dp_sheets *sheets, const int *columns,
                              const char *kind, int row, dp_estimate *out, dp_error *err)
{
    const dp_table *table = &sheets->table;
    double features[DP_MAX_FEATURES];
    for (int i = 0; i < fit->feature_count; i++)
        DP_TRY(dp_table_number(table, row, columns[i], &features[i], err));
    dp_provenance provenance;
    DP_TRY(dp_sheets_provenance(sheets, row, &provenance, err));
    for (int target = 0; target < fit->target_count; target++) {
        dp_status status =
            dp_fit_apply(fit, target, kind, features, &provenance, &out[target], err);
        if (status != DP_OK)
            return dp_fail_in(err, status, "%s: line %d", table->name, dp_table_line(table, row));
    }
    return DP_OK;
}

static dp_status estimate_rows(const dp_fit *fit, const dp_sheets *sheets,
                               const dp_listener *listener, dp_estimate *estimates, dp_error *err)
{
    const dp_table *table = &sheets->table;
    int columns[DP_MAX_FEATURES];
    for (int i = 0; i < fit->feature_count; i++) {
        columns[i] = dp_table_find(table, fit->features[i]);
        if (columns[i] < 0)
            return dp_table_lacks(table, fit->features[i], err);
    }
    dp_column kinds = {-1, -1};
    if (fit->kind_column)
        kinds = dp_sheets_labels(sheets, fit->kind_column);
    if (fit->kind_column && !dp_column_exists(kinds))
        dp_note(listener, "%s: no column '%s', so the pooled model answers", table->name,
                fit->kind_column);

    dp_tally doubtful = {0}, asides = {0};
    for (int row = 0; row < table->rows; row++) {
        dp_estimate *found = estimates + (size_t)row * fit->target_count;
        for (int target = 0; target < fit->target_count; target++)
            found[target] = (dp_estimate){.value = NAN, .low = NAN, .high = NAN};
        if (dp_sheets_has_no_animal(sheets, row))
            continue;
        if (dp_sheets_is_aside(sheets, row)) {
            dp_tally_row(&asides, table, row);
            continue;
        }
        const char *kind = dp_sheets_text(sheets, row, kinds);
        DP_TRY(estimate_row(fit, sheets, columns, kind, row, found, err));
        if (dp_any_doubt(found, fit->target_count))
            dp_tally_row(&doubtful, table, row);
    }
    dp_tally_note(&asides, listener, table->name, "row",
                  "with no estimate, being a summary or having no numbers");
    dp_tally_note(&doubtful, listener, table->name, "row", "to check, as `reason` explains");
    return DP_OK;
}

/* `pairs` has room for two values a row. Doubtful estimates count too, or the error would flatter.
 */
static dp_status compare(const dp_fit *fit, const dp_sheets *sheets, const dp_estimate *estimates,
                         int target, double *pairs, dp_agreement *out, dp_error *err)
{
    const char *name = fit->targets[target].name;
    dp_column column = dp_sheets_truths(sheets, name);
    for (int i = 0; i < fit->feature_count; i++)
        if (dp_same_name(name, fit->features[i]))
            column.in_table = -1; /* what the camera measured, and not the truth */
    int count = 0;
    double *truths = pairs + sheets->table.rows;
    for (int row = 0; row < sheets->table.rows; row++) {
        pairs[count] = estimates[(size_t)row * fit->target_count + target].value;
        if (isnan(pairs[count]))
            continue;
        DP_TRY(dp_sheets_number(sheets, row, column, &truths[count], err));
        count += !isnan(truths[count]);
    }
    *out = dp_agreement_of(pairs, truths, count);
    return DP_OK;
}

static dp_status check_sheet(const dp_fit *fit, const dp_sheets *sheets, dp_error *err)
{
    bool of_use = !sheets->matches ||
                  (fit->kind_column && dp_table_find(&sheets->truth, fit->kind_column) >= 0);
    for (int i = 0; i < fit->target_count; i++)
        of_use = of_use || dp_table_find(&sheets->truth, fit->targets[i].name) >= 0;
    return of_use ? DP_OK : dp_table_lacks(&sheets->truth, fit->targets->name, err);
}

static dp_status predict(const dp_fit *fit, const dp_sheets *sheets, const dp_listener *listener,
                         FILE *to, dp_agreement *agreements, dp_error *err)
{
    DP_TRY(check_sheet(fit, sheets, err));
    size_t rows = sheets->table.rows + 1;
    dp_estimate *estimates = calloc(rows * fit->target_count, sizeof *estimates);
    double *pairs = calloc(2 * rows, sizeof *pairs);
    dp_status status = estimates && pairs ? estimate_rows(fit, sheets, listener, estimates, err)
                                          : dp_out_of_memory(err);
    for (int target = 0; status == DP_OK && target < fit->target_count; target++)
        status = compare(fit, sheets, estimates, target, pairs, &agreements[target], err);
    if (status == DP_OK)
        dp_write_predictions(fit, sheets, estimates, to);
    free(estimates);
    free(pairs);
    return status;
}

dp_status dp_fit_predict(const dp_fit *fit, const char *table, const char *truth,
                         const dp_listener *listener, FILE *to, dp_agreement *agreements,
                         dp_error *err)
{
    const char *expected[DP_MAX_FEATURES + 1] = {0};
    for (int i = 0; i < fit->feature_count; i++)
        expected[i] = fit->features[i];
    dp_sheets sheets;
    dp_status status = dp_sheets_read(table, truth, expected, listener, &sheets, err);
    if (status == DP_OK)
        status = predict(fit, &sheets, listener, to, agreements, err);
    dp_sheets_clear(&sheets);
    return status;
}
