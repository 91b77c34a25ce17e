#include "regress/gather.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/fail.h"
#include "regress/notes.h"
#include "regress/slips.h"
#include "regress/text.h"

typedef enum { NO_ANIMAL, DOUBTFUL, ASIDE, UNMATCHED, INCOMPLETE, COMBINED, USABLE } row_fate;

static const char *const CAUSES[COMBINED] = {
    [NO_ANIMAL] = "left out, with status `empty` or `error`",
    [DOUBTFUL] = "left out, with status `check`",
    [ASIDE] = "left out, being a summary or having no numbers",
    [UNMATCHED] = "left out, with no row in the sheet",
    [INCOMPLETE] = "left out, with a feature missing",
};

static row_fate fate_of(const dp_sheets *sheets, int row)
{
    if (dp_sheets_is_combined(sheets, row))
        return COMBINED;
    if (dp_sheets_has_no_animal(sheets, row))
        return NO_ANIMAL;
    if (dp_sheets_status_is(sheets, row, "check"))
        return DOUBTFUL;
    if (dp_sheets_is_aside(sheets, row))
        return ASIDE;
    return sheets->matches && sheets->matches[row] < 0 ? UNMATCHED : USABLE;
}

static dp_status keep_rows(const dp_sheets *sheets, const dp_columns *columns, dp_tally *left_out,
                           dp_usable *out, dp_error *err)
{
    const dp_table *table = &sheets->table;
    for (int row = 0; row < table->rows; row++) {
        row_fate fate = fate_of(sheets, row);
        double *values = out->values + (size_t)out->count * columns->feature_count;
        for (int i = 0; fate == USABLE && i < columns->feature_count; i++) {
            DP_TRY(dp_table_number(table, row, columns->features[i], &values[i], err));
            fate = isnan(values[i]) && i < columns->shared_count ? INCOMPLETE : USABLE;
        }
        if (fate == USABLE)
            out->rows[out->count++] = row;
        else
            dp_tally_row(&left_out[fate], table, row);
    }
    return DP_OK;
}

/* Adds one row to what the fit has seen. Sizes in millimetres may come from any photos. */
static dp_status see(dp_provenance *seen, const dp_provenance *row, bool on_pixels, dp_error *err)
{
    if (seen->method && row->method && !dp_same_name(seen->method, row->method))
        return dp_fail(err, DP_BAD_DATA, "measured by %s, and earlier rows by %s; use one method",
                       row->method, seen->method);
    if (on_pixels && dp_same_pixels(seen, row, err) != DP_OK)
        return dp_fail_in(err, DP_BAD_DATA, "unlike earlier rows; give each its scale in mm");
    if (!seen->method)
        seen->method = row->method;
    if (!seen->image_width || !seen->image_height) {
        seen->image_width = row->image_width;
        seen->image_height = row->image_height;
    }
    if (seen->mm_per_px == 0)
        seen->mm_per_px = row->mm_per_px;
    return DP_OK;
}

static dp_status find_provenance(const dp_sheets *sheets, const dp_columns *columns,
                                 dp_usable *usable, dp_error *err)
{
    const dp_table *table = &sheets->table;
    bool on_pixels = false;
    for (int i = 0; i < columns->feature_count; i++)
        on_pixels = on_pixels || dp_is_in_pixels(dp_table_heading(table, columns->features[i]));
    for (const int *row = usable->rows; row < usable->rows + usable->count; row++) {
        dp_provenance provenance;
        DP_TRY(dp_sheets_provenance(sheets, *row, &provenance, err));
        if (see(&usable->seen, &provenance, on_pixels, err) != DP_OK)
            return dp_fail_in(err, DP_BAD_DATA, "%s: line %d", table->name,
                              dp_table_line(table, *row));
    }
    return DP_OK;
}

dp_status dp_usable_rows(const dp_sheets *sheets, const dp_columns *columns,
                         const dp_listener *listener, dp_usable *out, dp_error *err)
{
    size_t rows = sheets->table.rows + 1, width = columns->feature_count;
    *out = (dp_usable){.rows = calloc(rows, sizeof *out->rows),
                       .values = calloc(rows * width, sizeof *out->values)};
    if (!out->rows || !out->values)
        return dp_out_of_memory(err);
    dp_tally left_out[USABLE] = {0};
    DP_TRY(keep_rows(sheets, columns, left_out, out, err));
    for (int fate = 0; fate < COMBINED; fate++)
        dp_tally_note(&left_out[fate], listener, sheets->table.name, "row", CAUSES[fate]);
    for (size_t feature = 0; feature < width; feature++) {
        int i = 0;
        while (i < out->count && !(out->values[i * width + feature] <= 0))
            i++;
        out->positive[feature] = i == out->count;
    }
    return find_provenance(sheets, columns, out, err);
}

void dp_usable_clear(dp_usable *usable)
{
    free(usable->rows);
    free(usable->values);
}

/* They are named where the target was typed. */
static dp_status drop_slips(const dp_sheets *sheets, dp_column truths, const char *target,
                            const dp_listener *listener, dp_samples *samples, dp_error *err)
{
    const dp_sample *end = samples->items + samples->count;
    DP_TRY(dp_samples_drop_slips(samples, err));
    bool in_sheet = truths.in_truth >= 0;
    const dp_table *typed = in_sheet ? &sheets->truth : &sheets->table;
    dp_tally slips = {0};
    for (const dp_sample *s = samples->items + samples->count; s < end; s++)
        dp_tally_row(&slips, typed, in_sheet ? sheets->matches[s->row] : s->row);
    char cause[192];
    snprintf(
        cause, sizeof cause,
        "left out, with a %.80s that is far from what its size suggests; look for a typing error",
        target);
    dp_tally_note(&slips, listener, typed->name, "row", cause);
    return DP_OK;
}

dp_status dp_gather(const dp_sheets *sheets, const dp_columns *columns, const dp_usable *usable,
                    int target, const dp_listener *listener, dp_samples *out, dp_error *err)
{
    int own = columns->own[target], first = own < 0 ? 0 : own;
    *out = (dp_samples){.items = calloc(usable->count + 1, sizeof *out->items),
                        .feature_count = own < 0 ? columns->shared_count : 1,
                        .positive = usable->positive + first};
    if (!out->items)
        return dp_out_of_memory(err);
    dp_column truths = columns->targets[target];
    dp_tally unknown = {0};
    for (int i = 0; i < usable->count; i++) {
        int row = usable->rows[i];
        dp_sample sample = {.features = usable->values + (size_t)i * columns->feature_count + first,
                            .kind = dp_sheets_text(sheets, row, columns->by),
                            .group = dp_sheets_text(sheets, row, columns->group),
                            .row = row};
        if (isnan(*sample.features))
            continue; /* its own size, which this photo does not show */
        DP_TRY(dp_sheets_number(sheets, row, truths, &sample.target, err));
        if (isnan(sample.target))
            dp_tally_row(&unknown, &sheets->table, row);
        else
            out->items[out->count++] = sample;
    }
    const char *name = truths.in_truth >= 0 ? dp_table_heading(&sheets->truth, truths.in_truth)
                                            : dp_table_heading(&sheets->table, truths.in_table);
    char cause[128];
    snprintf(cause, sizeof cause, "left out, with no %s", name);
    dp_tally_note(&unknown, listener, sheets->table.name, "row", cause);
    dp_samples_identify(out);
    return drop_slips(sheets, truths, name, listener, out, err);
}
