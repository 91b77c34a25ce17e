#include "tools/cli/measure/rows.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/fail.h"
#include "regress/csv_write.h"
#include "tools/cli/common/camera.h"
#include "tools/cli/common/json_lines.h"

enum { FIXED_COLUMNS = 11 + DP_MAX_KINDS };

typedef struct {
    const char *name;
    enum { TEXT, COUNT, NUMBER } type;
    const char *text;
    double number; /* NaN if not known */
} cell;

typedef struct {
    cell cells[FIXED_COLUMNS + DP_MAX_COLUMNS];
    int count;
    char time[FRAME_TIME_SIZE];
} row;

static void add_text(row *to, const char *name, const char *text)
{
    to->cells[to->count++] = (cell){name, TEXT, .text = text};
}

static void add_number(row *to, const char *name, double number)
{
    to->cells[to->count++] = (cell){name, NUMBER, .number = number};
}

/* Counts start at 1. */
static void add_count(row *to, const char *name, int64_t count)
{
    to->cells[to->count++] = (cell){name, COUNT, .number = count ? (double)count : NAN};
}

static void add_frame(row *to, const dp_frame *frame)
{
    cli_frame_time(frame, to->time);
    add_count(to, "frame", frame->number);
    add_text(to, "time", frame->number ? to->time : NULL);
}

static void fill(const cli_table *table, const cli_result *result, int index, row *out)
{
    const dp_row_layout *layout = table->layout;
    const dp_animal *animal = result->animals.count ? &result->animals.items[index] : NULL;
    const char *failure = result->failure;
    double mm_per_px = result->animals.scale.mm_per_px;
    out->count = 0;
    add_text(out, "image", result->image);
    add_count(out, "id", animal ? index + 1 : 0);
    add_text(out, "status",
             failure          ? "error"
             : !animal        ? "empty"
             : *animal->doubt ? "check"
                              : "ok");
    add_text(out, "reason", failure ? failure : animal ? animal->doubt : "no animal found");
    for (int i = 0; i < DP_MAX_KINDS && layout->kinds[i]; i++)
        add_text(out, layout->kinds[i], animal ? animal->kinds[i] : NULL);
    for (int i = 0; i < layout->count; i++)
        add_number(out, layout->names[i], animal ? animal->values[i] : NAN);
    if (table->grades) {
        int grade = animal ? dp_grade_of(table->grades, animal) : -1;
        add_text(out, "grade", grade < 0 ? NULL : table->grades->names[grade]);
    }
    add_count(out, "image_width", result->frame.photo.width);
    add_count(out, "image_height", result->frame.photo.height);
    add_number(out, "mm_per_px", mm_per_px ? mm_per_px : NAN);
    add_text(out, "method", layout->method);
    if (table->has_frames)
        add_frame(out, &result->frame);
}

static void write_csv(const row *line, bool names, FILE *to)
{
    for (const cell *c = line->cells, *end = c + line->count; c < end; c++) {
        if (names || c->type == TEXT)
            dp_csv_write_text(to, names ? c->name : c->text ? c->text : "");
        else if (c->type == COUNT && !isnan(c->number))
            fprintf(to, "%.0f", c->number);
        else
            dp_csv_write_number(to, c->number);
        fputc(c + 1 < end ? ',' : '\n', to);
    }
}

static json_t *as_json(const cell *c)
{
    if (c->type == TEXT)
        return cli_json_text(c->text);
    return c->type == COUNT && !isnan(c->number) ? json_integer((json_int_t)c->number)
                                                 : cli_json_number(c->number);
}

static void write_json(const row *line, FILE *to)
{
    json_t *object = json_object();
    int failed = 0;
    for (const cell *c = line->cells; c < line->cells + line->count; c++)
        failed |= json_object_set_new(object, c->name, as_json(c));
    cli_json_line(failed ? NULL : object, to);
}

/* The header, for no result. NULL without memory; the caller frees it. */
static char *print(const cli_table *table, const cli_result *result)
{
    char *text;
    size_t size;
    FILE *to = open_memstream(&text, &size);
    for (int i = 0; to && (i == 0 || (result && i < result->animals.count)); i++) {
        row line;
        fill(table, result ? result : &(cli_result){0}, i, &line);
        if (!table->as_json)
            write_csv(&line, !result, to);
        else if (result)
            write_json(&line, to);
    }
    bool whole = to && !ferror(to);
    if (to && fclose(to) == 0 && whole)
        return text;
    free(to ? text : NULL);
    return NULL;
}

dp_status cli_table_open(cli_table *table, const char *path, bool append, dp_error *err)
{
    table->as_json = cli_has_extension(path, ".jsonl");
    char *header = print(table, NULL);
    if (!header)
        return dp_out_of_memory(err);
    dp_status status = append ? cli_output_append(path, header, &table->output, err)
                              : cli_output_open(path, &table->output, err);
    if (status == DP_OK && !append)
        status = cli_output_put(&table->output, header, err);
    free(header);
    return status;
}

dp_status cli_table_add(cli_table *table, const cli_result *result, dp_error *err)
{
    char *rows = print(table, result);
    dp_status status = rows ? cli_output_put(&table->output, rows, err) : dp_out_of_memory(err);
    free(rows);
    return status;
}
