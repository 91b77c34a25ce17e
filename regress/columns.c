#include "regress/columns.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "regress/notes.h"
#include "regress/photo_names.h"
#include "regress/text.h"

dp_status dp_name_list_split(const char *list, int most, dp_name_list *out, dp_error *err)
{
    *out = (dp_name_list){0};
    DP_TRY(dp_fit_keep(list, &out->text, err));
    for (char *rest = out->text, *name; (name = strsep(&rest, ","));) {
        name += strspn(name, " ");
        for (size_t length = strlen(name); length && name[length - 1] == ' ';)
            name[--length] = '\0';
        if (!*name || dp_heading_among(name, out->names))
            return dp_fail(err, DP_BAD_ARGUMENT, "a name in '%s' is empty or repeated", list);
        if (out->count == most)
            return dp_fail(err, DP_BAD_ARGUMENT, "more than %d names in '%s'", most, list);
        out->names[out->count++] = name;
    }
    return DP_OK;
}

static bool is_taken(const dp_columns *columns, int column)
{
    for (int i = 0; i < columns->target_count; i++)
        if (columns->targets[i].in_table == column)
            return true;
    return column == columns->by.in_table || column == columns->group.in_table;
}

static dp_status check_room(const dp_table *table, const dp_columns *columns, dp_error *err)
{
    if (columns->feature_count < DP_MAX_FEATURES)
        return DP_OK;
    return dp_fail(err, DP_BAD_DATA, "%s: more than %d features; name some with --features",
                   table->name, DP_MAX_FEATURES);
}

static dp_status add_feature(const dp_table *table, int column, dp_columns *out, dp_error *err)
{
    DP_TRY(check_room(table, out, err));
    const char *name = dp_table_heading(table, column);
    int at = out->feature_count++;
    for (; at && dp_compare_names(name, dp_table_heading(table, out->features[at - 1])) < 0; at--)
        out->features[at] = out->features[at - 1];
    out->features[at] = column;
    return DP_OK;
}

static dp_status add_named(const dp_table *table, const dp_name_list *list, dp_columns *out,
                           dp_error *err)
{
    for (const char *const *name = list->names; *name; name++) {
        int column = dp_table_find(table, *name);
        if (column < 0)
            return dp_table_lacks(table, *name, err);
        if (is_taken(out, column))
            return dp_fail(err, DP_BAD_ARGUMENT,
                           "'%s' cannot be a feature as well as --target, --by or --group", *name);
        DP_TRY(add_feature(table, column, out, err));
    }
    return DP_OK;
}

typedef enum { NOT_NUMERIC, SPARSE, NUMERIC } column_type;

static bool ends_in_unit(const char *text)
{
    static const char *const units[] = {"mm",       "cm",       "m",  "in", "px", "mm2", "cm2",
                                        "mm\u00b2", "cm\u00b2", "mg", "g",  "kg", NULL};
    size_t digits = strspn(text, "0123456789., ");
    return digits && dp_name_among(text + digits, units);
}

/* Slips of the hand and typed units leave a column numeric, so they are reported, not hidden. */
static column_type type_of(const dp_sheets *sheets, int column, int animals)
{
    int counts[DP_CELL_TEXT + 1] = {0};
    for (int row = 0; row < sheets->table.rows; row++) {
        bool has_unit = ends_in_unit(dp_table_text(&sheets->table, row, column));
        counts[has_unit ? DP_CELL_NUMBER : dp_table_type(&sheets->table, row, column)]++;
    }
    int numbers = counts[DP_CELL_NUMBER] + counts[DP_CELL_AMBIGUOUS];
    if (numbers <= counts[DP_CELL_TEXT])
        return NOT_NUMERIC;
    return numbers + counts[DP_CELL_TEXT] < 0.75 * animals ? SPARSE : NUMERIC;
}

static int count_animals(const dp_sheets *sheets)
{
    int count = 0;
    for (int row = 0; row < sheets->table.rows; row++)
        count += !dp_sheets_has_no_animal(sheets, row) && !dp_sheets_is_aside(sheets, row);
    return count;
}

static bool is_from_measure(const dp_sheets *sheets)
{
    bool has_pixels = false;
    for (int column = 0; column < sheets->table.columns; column++)
        has_pixels = has_pixels || dp_is_in_pixels(dp_table_heading(&sheets->table, column));
    return has_pixels && sheets->status >= 0 && dp_photo_column(&sheets->table) >= 0;
}

/* The column that holds a size in millimetres, or -1. */
static int millimetre_twin(const dp_table *table, const char *in_pixels)
{
    char name[128];
    int stem = (int)(strlen(in_pixels) - strlen("px"));
    snprintf(name, sizeof name, "%.*smm", stem, in_pixels);
    int column = dp_table_find(table, name);
    dp_append(name, sizeof name, "", "2");
    return column >= 0 ? column : dp_table_find(table, name);
}

/* The column that stands for `column` among the sizes and shapes that `measure` writes, or -1. */
static int size_or_shape(const dp_sheets *sheets, const dp_columns *columns, int column,
                         int animals)
{
    const char *name = dp_table_heading(&sheets->table, column);
    if (!dp_is_in_pixels(name))
        return dp_is_shape(name) ? column : -1;
    int twin = millimetre_twin(&sheets->table, name);
    bool usable = twin >= 0 && !is_taken(columns, twin);
    return usable && type_of(sheets, twin, animals) == NUMERIC ? twin : column;
}

/* Whether the column identifies, counts or keeps the books, or comes from an earlier fit. */
static bool says_nothing_of_size(const dp_table *table, const char *name)
{
    static const char *const labels[] = {
        "",    "id",     "index", "row",   "rownames",    "unnamed: 0",   "no",        "no.", "#",
        "tag", "animal", "date",  "score", "image_width", "image_height", "mm_per_px", NULL};
    const char *ending = strrchr(name, '_');
    char estimate[128];
    snprintf(estimate, sizeof estimate, "%.*s_fit", ending ? (int)(ending - name) : 0, name);
    bool is_bound = dp_name_ends_with(name, "_low") || dp_name_ends_with(name, "_high");
    return dp_name_among(name, labels) || dp_name_among(name, dp_photo_headings) ||
           dp_name_ends_with(name, "_id") || dp_name_ends_with(name, "_fit") ||
           (is_bound && dp_table_find(table, estimate) >= 0);
}

static dp_status add_defaults(const dp_sheets *sheets, const dp_name_list *targets,
                              const dp_listener *listener, dp_columns *out, dp_error *err)
{
    const dp_table *table = &sheets->table;
    bool measured = is_from_measure(sheets);
    int animals = count_animals(sheets);
    dp_tally sparse = {0};
    for (int i = 0; i < table->columns; i++) {
        int column = measured ? size_or_shape(sheets, out, i, animals) : i;
        const char *name = dp_table_heading(table, column);
        if (column < 0 || is_taken(out, column) || says_nothing_of_size(table, name))
            continue;
        if (!measured && dp_heading_among(name, targets->names))
            continue; /* a copy of the sheet's own column */
        column_type type = type_of(sheets, column, animals);
        if (type == NUMERIC)
            DP_TRY(add_feature(table, column, out, err));
        if (type == SPARSE)
            dp_tally_add(&sparse, name);
    }
    dp_tally_note(&sparse, listener, table->name, "column", "left out, with many empty cells");
    if (!out->feature_count)
        return dp_fail(err, DP_BAD_DATA, "%s: no column of numbers to fit on", table->name);
    return DP_OK;
}

/* The table's column in pixels for the size that a target names, or -1. */
static int own_pixels(const dp_table *table, const char *target)
{
    for (int column = 0; column < table->columns; column++) {
        const char *name = dp_table_heading(table, column);
        if (dp_is_in_pixels(name) && dp_is_own_size(name, target))
            return column;
    }
    return -1;
}

static bool has_numbers(const dp_table *table, int column)
{
    for (int row = 0; column >= 0 && row < table->rows; row++)
        if (dp_table_spelling(table, row, column).is_number)
            return true;
    return false;
}

dp_status dp_columns_measured(const dp_sheets *sheets, char **list, dp_error *err)
{
    enum { ROOM = 1 << 14 };
    const dp_table *truth = &sheets->truth;
    if (!(*list = calloc(ROOM, 1)))
        return dp_out_of_memory(err);
    for (int column = 0; sheets->matches && column < truth->columns; column++) {
        const char *name = dp_table_heading(truth, column);
        if (has_numbers(truth, column) &&
            has_numbers(&sheets->table, own_pixels(&sheets->table, name)))
            dp_append(*list, ROOM, ",", name);
    }
    if (!**list)
        return dp_fail(err, DP_BAD_DATA,
                       "--target all takes a sheet of true sizes (--truth) that are named as the "
                       "table's are, such as total_mm or total_cm for total_px");
    return DP_OK;
}

/* Unless features are named, it is the column in pixels or its twin in millimetres. Named ones are
 * paired off only if there is one for each target, in the targets' order. */
static void find_own_sizes(const dp_table *table, const dp_name_list *targets,
                           const dp_name_list *named, dp_columns *out)
{
    bool paired = named->count == targets->count;
    for (int i = 0; i < targets->count && paired; i++)
        paired = dp_is_own_size(named->names[i], targets->names[i]);
    for (int i = 0; i < targets->count; i++) {
        int own = named->count ? -1 : own_pixels(table, targets->names[i]);
        int twin = own < 0 ? -1 : millimetre_twin(table, dp_table_heading(table, own));
        if (paired)
            own = dp_table_find(table, named->names[i]);
        else if (has_numbers(table, twin) && !is_taken(out, twin))
            own = twin;
        out->own[i] = own >= 0 && !is_taken(out, own) ? own : -1;
    }
}

static dp_status add_features(const dp_sheets *sheets, const dp_name_list *targets,
                              const dp_name_list *named, const dp_listener *listener,
                              dp_columns *out, dp_error *err)
{
    find_own_sizes(&sheets->table, targets, named, out);
    bool chooses = false;
    for (int i = 0; i < targets->count; i++)
        chooses |= out->own[i] < 0;
    if (chooses)
        DP_TRY(named->count ? add_named(&sheets->table, named, out, err)
                            : add_defaults(sheets, targets, listener, out, err));
    out->shared_count = out->feature_count;
    for (int i = 0; i < targets->count; i++) {
        if (out->own[i] < 0)
            continue;
        DP_TRY(check_room(&sheets->table, out, err));
        out->features[out->feature_count] = out->own[i];
        out->own[i] = out->feature_count++;
    }
    return DP_OK;
}

static dp_status require(const dp_sheets *sheets, dp_column column, const char *name, dp_error *err)
{
    if (!name || dp_column_exists(column))
        return DP_OK;
    return dp_table_lacks(sheets->matches ? &sheets->truth : &sheets->table, name, err);
}

dp_status dp_columns_pick(const dp_sheets *sheets, const dp_fitting_request *request,
                          const dp_name_list *targets, dp_columns *out, dp_error *err)
{
    *out = (dp_columns){.target_count = targets->count, .by = {-1, -1}};
    for (int i = 0; i < targets->count; i++) {
        out->targets[i] = dp_sheets_truths(sheets, targets->names[i]);
        DP_TRY(require(sheets, out->targets[i], targets->names[i], err));
    }
    const char *by = request->by ? request->by : "pose";
    if (!dp_same_name(by, "none")) {
        out->by = dp_sheets_labels(sheets, by);
        out->by_name = dp_column_exists(out->by) ? by : NULL;
        DP_TRY(require(sheets, out->by, request->by, err));
    }
    out->group = dp_sheets_labels(sheets, request->group ? request->group : "animal");
    DP_TRY(require(sheets, out->group, request->group, err));

    dp_name_list features;
    dp_status status = dp_name_list_split(request->features, DP_MAX_FEATURES, &features, err);
    if (status == DP_OK)
        status = add_features(sheets, targets, &features, &request->listener, out, err);
    free(features.text);
    return status;
}
