#include "tools/cli/measure/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "regress/csv_write.h"
#include "tools/cli/common/photos.h"
#include "tools/cli/report/grid.h"

enum { MOST_KEPT_LEGIBLE = 200 }; /* of the rows that need a look */

static dp_status cannot_spool(const cli_report *report, dp_error *err)
{
    return dp_fail(err, DP_BAD_FILE, "%s: cannot write: %s", report->path, strerror(errno));
}

/* Beside the report, as a board's /tmp is memory. */
static FILE *open_nameless(const char *beside)
{
    char *path;
    if (asprintf(&path, "%s.XXXXXX", beside) < 0)
        return NULL;
    int file = mkostemp(path, O_CLOEXEC);
    FILE *stream = file >= 0 && unlink(path) == 0 ? fdopen(file, "w+") : NULL;
    if (file >= 0 && !stream)
        close(file);
    free(path);
    return stream;
}

dp_status cli_report_open(cli_report *report, dp_error *err)
{
    if (!report->path)
        return DP_OK;
    if (report->table->has_frames)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "--report is for photos in files, not for `-`: a camera's frames show one "
                       "animal many times, so their count and mean would mislead");
    DP_TRY(cli_output_open(report->path, &report->page, err));
    cli_spool *spool = report->spool = calloc(1, sizeof *spool);
    if (!spool || !(spool->folders = json_object()))
        return dp_out_of_memory(err);
    if (!(spool->file = open_nameless(report->path)))
        return cannot_spool(report, err);
    spool->shared = cli_shared_folder(report->photos, report->photo_count);
    spool->row_size =
        offsetof(cli_spooled_row, values) + (size_t)report->table->layout->count * sizeof(double);
    return DP_OK;
}

void cli_report_close(cli_report *report)
{
    if (report->spool && report->spool->file)
        fclose(report->spool->file);
    if (report->spool)
        json_decref(report->spool->folders);
    free(report->spool);
    cli_output_discard(&report->page);
}

bool cli_has_network(const dp_row_layout *layout)
{
    return strcmp(layout->method, "threshold") != 0;
}

static bool shows_kind(const dp_row_layout *layout, int index)
{
    return layout->kinds[index] && cli_has_network(layout);
}

void cli_spool_headings(const cli_table *table, FILE *to)
{
    cli_headings(to, "Overlay|Photo|No.:|Status");
    for (int i = 0; i < DP_MAX_KINDS; i++)
        if (shows_kind(table->layout, i))
            cli_text_heading(to, cli_label_of(table->layout->kinds[i]).name);
}

/* A row's sizes of picture come smallest first. */
static const char *choose_picture(const cli_spool *spool, const json_t *sizes)
{
    const int *rows = spool->rows;
    bool legible = rows[CLI_CHECK] + rows[CLI_EMPTY] <= MOST_KEPT_LEGIBLE;
    return json_string_value(json_array_get(sizes, legible && json_array_size(sizes) > 1));
}

static void add_row(const cli_report *report, const cli_result *result, int index, int folder,
                    const json_t *pictures)
{
    static const char *const WORDS[] = {"check", "error", "empty", "ok"};
    const cli_table *table = report->table;
    const dp_animal *animal = result->animals.count ? &result->animals.items[index] : NULL;
    const char *reason = result->failure ? result->failure
                         : animal        ? animal->doubt
                                         : "no animal found";
    cli_spooled_row row = {
        .status = result->failure ? CLI_ERROR
                  : !animal       ? CLI_EMPTY
                  : *reason       ? CLI_CHECK
                                  : CLI_OK,
        .combined = !result->image,
        .folder = folder,
        .grade = animal && table->grades ? dp_grade_of(table->grades, animal) : -1,
    };
    for (int i = 0; i < table->layout->count; i++)
        row.values[i] = animal ? dp_csv_rounded(animal->values[i]) : NAN;
    cli_spool *spool = report->spool;
    spool->rows[row.status]++;
    spool->combined[row.status] += row.combined;

    FILE *to = spool->file;
    (void)fwrite(&row, spool->row_size, 1, to); /* ferror keeps any failure */
    cli_picture_cell(to, choose_picture(spool, json_array_get(pictures, (size_t)index)));
    cli_path_cell(to, result->image);
    cli_number_cell(to, animal && result->image ? (double)index + 1 : NAN, 0);
    cli_badge_cell(to, WORDS[row.status], reason);
    for (int i = 0; i < DP_MAX_KINDS; i++)
        if (shows_kind(table->layout, i))
            cli_text_cell(to, animal ? animal->kinds[i] : NULL);
    fputc('\0', to);
}

/* -1 without memory. */
static int number_folder(cli_spool *spool, const char *photo)
{
    const char *within = photo + spool->shared, *slash = strrchr(within, '/');
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s", slash ? (int)(slash - within) : 0, within);
    const json_t *known = json_object_get(spool->folders, name);
    if (known)
        return (int)json_integer_value(known);
    int next = (int)json_object_size(spool->folders);
    return json_object_set_new_nocheck(spool->folders, name, json_integer(next)) ? -1 : next;
}

dp_status cli_report_add(cli_report *report, const cli_result *result, const json_t *pictures,
                         dp_error *err)
{
    if (!report->path)
        return DP_OK;
    int folder = result->image ? number_folder(report->spool, result->image) : 0;
    if (folder < 0)
        return dp_out_of_memory(err);
    for (int i = 0; i == 0 || i < result->animals.count; i++)
        add_row(report, result, i, folder, pictures);
    return ferror(report->spool->file) ? cannot_spool(report, err) : DP_OK;
}

dp_status cli_spool_read(const cli_spool *spool, cli_row_status status, cli_spool_visitor *visit,
                         void *user, dp_error *err)
{
    char *cells = NULL;
    size_t room = 0;
    int left = spool->rows[status];
    cli_spooled_row row;
    bool rewound = fseek(spool->file, 0, SEEK_SET) == 0;
    while (rewound && left && fread(&row, spool->row_size, 1, spool->file) == 1 &&
           getdelim(&cells, &room, '\0', spool->file) > 0) {
        if (row.status == status) {
            visit(user, &row, cells);
            left--;
        }
    }
    free(cells);
    return left ? dp_fail(err, DP_BAD_FILE, "cannot keep its rows: %s", strerror(errno)) : DP_OK;
}

dp_status cli_report_finish(cli_report *report, dp_error *err)
{
    if (!report->path)
        return DP_OK;
    return cli_output_finish(&report->page, cli_measure_page(report, report->page.stream, err),
                             err);
}
