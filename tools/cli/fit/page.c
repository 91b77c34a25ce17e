/* The report of `fit`: for each target, how well it does on held-out animals, and its models. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/shape/outline.h"
#include "tools/cli/common/output.h"
#include "tools/cli/fit/report.h"
#include "tools/cli/report/grid.h"
#include "tools/cli/report/plot.h"

enum { MOST_DOTS = 3000, MOST_ROWS = 10000 }; /* which the targets share */

typedef struct {
    const dp_fit *fit;
    int target_count, model_count;
    const dp_fitting_score *scores; /* one for each model; with several, one more for all */
    const dp_fitting_score *overall;
    cli_label label;
    int decimals;
    dp_held_out *rows; /* the largest miss first */
    int count;
    const char *kinds[CLI_COLOURS];
    int kind_count;
} study;

typedef enum { AGAINST_TRUTH, RESIDUALS, BLAND_ALTMAN } view;

static double error_of(const dp_held_out *row)
{
    return row->estimate - row->truth;
}

static int worst_first(const void *first, const void *second)
{
    const dp_held_out *a = first, *b = second;
    double excess = fabs(error_of(b)) - fabs(error_of(a));
    return excess > 0 ? 1 : excess < 0 ? -1 : a->line - b->line;
}

/* The kinds with a model of their own get a colour each, while there are colours. */
static int colour_of(const study *s, const dp_held_out *row)
{
    for (int i = 0; i < s->kind_count; i++)
        if (dp_same_name(s->kinds[i], row->kind))
            return i;
    return s->kind_count;
}

static void write_tiles(const study *s, FILE *to)
{
    const dp_agreement *error = &s->overall->error;
    const char *unit = s->label.unit;
    char percent[64] = "MAE", limits[128];
    if (!isnan(error->mape))
        snprintf(percent, sizeof percent, "MAE; %.1f%% of the true value", error->mape);
    snprintf(limits, sizeof limits, "95%% limits: %s to %s",
             cli_figure(error->limit_low, s->decimals).text,
             cli_figure(error->limit_high, s->decimals).text);
    cli_tile tiles[] = {
        {"Rows", error->count, .remark = "each held out from the model tested"},
        {"Average error", error->mae, s->decimals, unit, percent},
        {"RMSE", error->rmse, s->decimals, unit, "counts large errors more"},
        {"R\u00b2", error->r2, 3, NULL, "1 is perfect; 0 is no better than the mean"},
        {"Bias", error->bias, s->decimals, unit, limits},
    };
    cli_tiles(to, tiles, DP_COUNT(tiles));
}

static dp_point place(const dp_held_out *row, view kind)
{
    if (kind == AGAINST_TRUTH)
        return (dp_point){row->truth, row->estimate};
    return (dp_point){kind == RESIDUALS ? row->estimate : (row->estimate + row->truth) / 2,
                      error_of(row)};
}

static void draw_dots(const study *s, const cli_plot *plot, view kind, int stride)
{
    for (int i = 0; i < s->count; i += stride) {
        const dp_held_out *row = &s->rows[i];
        char hint[400];
        snprintf(hint, sizeof hint, "%.255s%sline %d: true %s, estimated %s",
                 cli_file_name(row->image), *row->image ? ", " : "", row->line,
                 cli_figure(row->truth, s->decimals).text,
                 cli_figure(row->estimate, s->decimals).text);
        cli_plot_dot(plot, place(row, kind).x, place(row, kind).y, colour_of(s, row), hint);
    }
}

static void write_plot(const study *s, view kind, int stride, FILE *to)
{
    static const char *const WORDS[][4] = {
        {"Predicted against true", "A perfect fit would lie on the dashes.", "True", "Predicted"},
        {"Residuals", "A bend or a funnel shows a poor fit.", "Predicted", "Predicted minus true"},
        {"Bland-Altman", "The bias, and 95% limits of agreement.", "Mean of predicted and true",
         "Predicted minus true"},
    };
    const dp_agreement *error = &s->overall->error;
    char names[2][64];
    for (int i = 0; i < 2; i++)
        snprintf(names[i], sizeof names[i], *s->label.unit ? "%s (%s)" : "%s%s", WORDS[kind][2 + i],
                 s->label.unit);
    cli_axis x = {names[0], NAN, NAN}, y = {names[1], NAN, NAN};
    for (int i = 0; i < s->count; i++) {
        dp_point at = place(&s->rows[i], kind);
        cli_axis_hold(&x, at.x);
        cli_axis_hold(&y, at.y);
        if (kind == AGAINST_TRUTH)
            cli_axis_hold(&x, at.y), cli_axis_hold(&y, at.x);
    }
    if (kind != AGAINST_TRUTH) {
        cli_axis_hold(&y, fmin(error->limit_low, 0));
        cli_axis_hold(&y, fmax(error->limit_high, 0));
    }
    cli_plot plot = cli_plot_begin(to, WORDS[kind][0], WORDS[kind][1], x, y);
    draw_dots(s, &plot, kind, stride);
    if (kind == AGAINST_TRUTH) {
        cli_plot_diagonal(&plot);
    } else if (kind == RESIDUALS) {
        cli_plot_level(&plot, 0, "");
    } else {
        double levels[] = {error->limit_low, error->bias, error->limit_high};
        for (int i = 0; i < DP_COUNT(levels); i++)
            cli_plot_level(&plot, levels[i], cli_figure(levels[i], s->decimals).text);
    }
    cli_plot_end(&plot);
}

static void write_plots(study *s, FILE *to)
{
    for (int i = 1; i < s->model_count && i < CLI_COLOURS; i++)
        s->kinds[s->kind_count++] = s->scores[i].label;
    bool others = false;
    for (int i = 0; i < s->count; i++)
        others |= colour_of(s, &s->rows[i]) == s->kind_count;
    int stride = dp_divide_up(s->count, MOST_DOTS / s->target_count + 100);
    if (stride > 1)
        cli_notice(to, CLI_PLAIN, "The plots show one row in %d, evenly from worst to best.",
                   stride);
    fputs("<div class='beside three'>", to);
    for (view kind = AGAINST_TRUTH; kind <= BLAND_ALTMAN; kind++)
        write_plot(s, kind, stride, to);
    fputs("</div>\n", to);
    s->kinds[s->kind_count] = "others";
    if (s->kind_count)
        cli_plot_key(to, s->kinds, s->kind_count + others);
}

static void write_errors(const study *s, FILE *to)
{
    cli_grid grid = cli_grid_begin(to, "Error on held-out animals",
                                   "MAE is the average error, whatever its sign, and MAPE the same "
                                   "as a share of the true value.");
    cli_headings(to, "Model|Rows:|MAPE:%|R\u00b2:");
    const char *names[] = {"MAE", "RMSE", "Bias", "Lower limit", "Upper limit"};
    for (int i = 0; i < DP_COUNT(names); i++)
        cli_number_heading(to, names[i], s->label.unit);
    for (const dp_fitting_score *score = s->scores; score <= s->overall; score++) {
        const dp_agreement *e = &score->error;
        cli_grid_row(&grid, CLI_PLAIN);
        cli_text_cell(to, *score->model ? score->label : "each by its own model");
        cli_number_cell(to, e->count, 0);
        cli_number_cell(to, e->mape, 1);
        cli_number_cell(to, e->r2, 3);
        double figures[] = {e->mae, e->rmse, e->bias, e->limit_low, e->limit_high};
        for (int i = 0; i < DP_COUNT(figures); i++)
            cli_number_cell(to, figures[i], s->decimals);
    }
    cli_grid_end(&grid);
}

static void write_models(const study *s, FILE *to)
{
    cli_grid grid = cli_grid_begin(
        to, "Models",
        s->kind_count ? "The pooled model serves the animals that have none of their own." : NULL);
    cli_headings(to, "Model|Chosen features|Method and formula");
    for (int i = 0; i < s->model_count; i++) {
        cli_grid_row(&grid, CLI_PLAIN);
        cli_text_cell(to, s->scores[i].label);
        cli_text_cell(to, s->scores[i].features);
        cli_text_cell(to, s->scores[i].model);
    }
    cli_grid_end(&grid);
}

static void write_rows(const study *s, FILE *to)
{
    int count = dp_min(s->count, MOST_ROWS / s->target_count);
    const dp_agreement *error = &s->overall->error;
    const char *by = dp_fit_kind_column(s->fit);
    bool photos = *s->rows->image;
    cli_grid grid = cli_grid_begin(to, count < s->count ? "The largest errors" : "Each row",
                                   "The largest errors come first, and those beyond the limits are "
                                   "tinted. A large one may be a slip of typing.");
    cli_headings(to, photos ? "Photo" : "");
    if (by)
        cli_text_heading(to, cli_label_of(by).name);
    cli_headings(to, "Line:in the table");
    cli_number_heading(to, "True", s->label.unit);
    cli_number_heading(to, "Predicted", s->label.unit);
    cli_number_heading(to, "Error", s->label.unit);
    cli_headings(to, "Error:%");
    for (const dp_held_out *row = s->rows; row < s->rows + count; row++) {
        bool beyond = error_of(row) < error->limit_low || error_of(row) > error->limit_high;
        cli_grid_row(&grid, beyond ? CLI_DOUBTFUL : CLI_PLAIN);
        if (photos)
            cli_path_cell(to, row->image);
        if (by)
            cli_text_cell(to, row->kind);
        cli_number_cell(to, row->line, 0);
        cli_number_cell(to, row->truth, s->decimals);
        cli_number_cell(to, row->estimate, s->decimals);
        cli_number_cell(to, error_of(row), s->decimals);
        cli_number_cell(to, row->truth != 0 ? 100 * error_of(row) / fabs(row->truth) : NAN, 1);
    }
    cli_grid_end(&grid);
}

static dp_status read_rows(study *s, const dp_fitting *fitting, int target, dp_error *err)
{
    s->count = s->overall->error.count;
    if (!(s->rows = calloc((size_t)s->count, sizeof *s->rows)))
        return dp_out_of_memory(err);
    double size = 0;
    for (int i = 0; i < s->count && dp_fitting_held_out(fitting, target, i, &s->rows[i]); i++)
        size += fabs(s->rows[i].truth) / s->count;
    s->decimals = cli_decimals(size);
    qsort(s->rows, (size_t)s->count, sizeof *s->rows, worst_first);
    return DP_OK;
}

dp_status cli_fit_page(const dp_fitting_request *request, const dp_fitting *fitting,
                       const char *notes, FILE *to, dp_error *err)
{
    const dp_fit *fit = dp_fitting_fit(fitting);
    char subject[1024];
    snprintf(subject, sizeof subject, "%s%s%s", cli_file_name(request->table),
             request->truth ? ", with the true values of " : "",
             request->truth ? cli_file_name(request->truth) : "");
    cli_page_begin(to, "How well the fit predicts", subject);
    int count, targets = dp_fit_target_count(fit);
    const dp_fitting_score *scores = dp_fitting_scores(fitting, &count), *end = scores + count;
    for (int i = 0; i < targets; i++) {
        study s = {fit, targets, .scores = scores, .label = cli_label_of(scores->target)};
        for (; scores < end && scores->target == s.scores->target; scores++)
            s.model_count += *scores->model != '\0';
        s.overall = scores - 1;
        DP_TRY(read_rows(&s, fitting, i, err));
        cli_element(to, "h2", "%s", s.label.whole);
        write_tiles(&s, to);
        write_plots(&s, to);
        if (i == 0 && *notes) {
            cli_element(to, "h3 class=loose", "Notes on the tables");
            cli_lines(to, notes);
        }
        write_errors(&s, to);
        write_models(&s, to);
        write_rows(&s, to);
        free(s.rows);
    }
    cli_page_end(to);
    return DP_OK;
}
