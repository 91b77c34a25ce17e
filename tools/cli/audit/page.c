/* The report of `audit`: the verdict, the chain of stages, and each step against its bound. */
#include <inttypes.h>
#include <math.h>

#include "engine/base/numbers.h"
#include "tools/cli/audit/report.h"
#include "tools/cli/report/grid.h"
#include "tools/cli/report/plot.h"

static const char *const OUTCOMES[] = {"", "same bits", "near the record", "differs"};

typedef struct {
    int ran, at_fault, out_of_bound, different, longest_run;
    double most_used;
    bool compared;
} census;

static const dp_audited_stage *end_of(const dp_record *record)
{
    return record->stages + record->stage_count;
}

static bool is_at_fault(const dp_audited_step *step)
{
    return step->check.used > 1 || step->other_weights || step->outcome == DP_DIFFERENT;
}

static census count_steps(const dp_record *record)
{
    census all = {0};
    for (const dp_audited_stage *stage = record->stages; stage < end_of(record); stage++) {
        all.longest_run = dp_max(all.longest_run, stage->step_count);
        all.compared |= stage->outcome != DP_NOT_COMPARED;
        all.different += !stage->step_count && stage->outcome == DP_DIFFERENT;
        for (int i = 0; i < stage->step_count; i++) {
            const dp_audited_step *step = &stage->steps[i];
            all.ran += step->share > 0;
            all.at_fault += is_at_fault(step);
            all.out_of_bound += step->check.used > 1;
            all.different += step->outcome == DP_DIFFERENT;
            all.most_used = fmax(all.most_used, step->check.used);
        }
    }
    return all;
}

static void hash_cell(FILE *to, uint64_t hash, bool known)
{
    if (known)
        fprintf(to, "<td class=t><code>%016" PRIx64 "</code>", hash);
    else
        cli_text_cell(to, NULL);
}

/* A bar for each step, as high as the worst of its runs. */
static void write_plot(const dp_record *record, const census *all, FILE *to)
{
    cli_plot plot = cli_plot_begin(
        to, "Rounding error against its bound",
        "A step is sound while it stays under 100%. One that rounds only once comes close to that.",
        (cli_axis){"Step", 0, all->longest_run}, (cli_axis){"Share of the bound used (%)", 0, 100});
    for (int i = 0; i < all->longest_run; i++) {
        const dp_audited_step *worst = NULL;
        for (const dp_audited_stage *stage = record->stages; stage < end_of(record); stage++)
            if (i < stage->step_count && (!worst || stage->steps[i].check.used > worst->check.used))
                worst = &stage->steps[i];
        if (!worst || !(worst->check.used > 0))
            continue;
        char hint[256];
        snprintf(hint, sizeof hint, "step %d, %.160s: %.3g%%", i, worst->modules,
                 100 * worst->check.used);
        cli_plot_bar(&plot, i, i + 1, fmin(100 * worst->check.used, 100), hint);
    }
    cli_plot_level(&plot, 100, "bound");
    cli_plot_end(&plot);
}

static void write_stages(const dp_record *record, bool compared, FILE *to)
{
    cli_grid grid = cli_grid_begin(to, "Stages", "The chain of numbers behind each result.");
    cli_headings(to, "Input|Animal:|Stage|Hash|Numbers");
    cli_headings(to, compared ? "Against the record" : "");
    for (const dp_audited_stage *stage = record->stages; stage < end_of(record); stage++) {
        char notes[4096] = "";
        if (stage->steps)
            snprintf(notes, sizeof notes, "run %d, model %s, %d steps", stage->run, stage->model,
                     stage->step_count);
        for (int i = 0; i < cli_notes_shown(stage); i++) {
            const dp_audited_note *note = &stage->notes[i];
            dp_append(notes, sizeof notes, ", ", note->name);
            dp_append(notes, sizeof notes, " ", cli_note_value(note, &(dp_numeral){""}));
        }
        if (cli_notes_shown(stage) < stage->note_count)
            dp_append(notes, sizeof notes, ", ", "and more");
        cli_grid_row(&grid, stage->outcome == DP_DIFFERENT ? CLI_BAD : CLI_GOOD);
        cli_path_cell(to, stage->label);
        cli_number_cell(to, stage->animal ? (double)stage->animal : NAN, 0);
        cli_text_cell(to, stage->name);
        hash_cell(to, stage->hash, !stage->steps);
        cli_text_cell(to, notes);
        if (compared)
            cli_badge_cell(to, OUTCOMES[stage->outcome], "");
    }
    cli_grid_end(&grid);
}

static void write_step(const dp_audited_stage *run, int index, bool checked, cli_grid *grid)
{
    const dp_audited_step *step = &run->steps[index];
    const dp_step_check *check = &step->check;
    FILE *to = grid->to;
    cli_grid_row(grid, is_at_fault(step) ? CLI_BAD : CLI_GOOD);
    cli_number_cell(to, run->run, 0);
    cli_number_cell(to, index, 0);
    cli_text_cell(to, step->modules);
    cli_text_cell(to, step->op);
    cli_text_cell(to, step->algorithm);
    cli_text_cell(to, cli_step_shape(step).text);
    cli_number_cell(to, 100 * step->share, 1);
    cli_badge_cell(to,
                   check->used > 1                               ? "out of bound"
                   : step->other_weights                         ? "other weights"
                   : checked && step->outcome == DP_NOT_COMPARED ? "within bound"
                                                                 : OUTCOMES[step->outcome],
                   check->nans ? "holds NaN" : "");
    if (!checked) {
        hash_cell(to, step->hash, step->hashed);
        return;
    }
    cli_share_cell(to, check->used);
    double figures[] = {check->largest.error, check->largest.bound, check->drift, check->low,
                        check->high};
    for (int i = 0; i < DP_COUNT(figures); i++)
        cli_number_cell(to, figures[i], CLI_SCIENTIFIC);
}

static void write_steps(const dp_record *record, bool all, FILE *to)
{
    cli_grid grid = cli_grid_begin(to, "Steps",
                                   all ? "Those at fault come first, then the others that ran."
                                       : "Only those at fault; --steps lists them all.");
    cli_headings(to, "Run:|Step:|Modules|Operator|Algorithm|Shape|Computed:%|Outcome");
    cli_headings(to, record->checked ? "Bound used:%|Error:|Bound:|Drift:|Low:|High:" : "Hash");
    for (int faulty = 1; faulty >= !all; faulty--)
        for (const dp_audited_stage *run = record->stages; run < end_of(record); run++)
            for (int i = 0; i < run->step_count; i++)
                if (is_at_fault(&run->steps[i]) == faulty && (faulty || run->steps[i].share > 0))
                    write_step(run, i, record->checked, &grid);
    cli_grid_end(&grid);
}

void cli_audit_page(const dp_record *record, const char *verdict, bool failed, bool steps, FILE *to)
{
    census all = count_steps(record);
    const dp_audited_stage *stages = record->stages;
    int inputs = record->stage_count ? stages[record->stage_count - 1].photo : 0;
    char subject[512];
    snprintf(subject, sizeof subject, inputs > 1 ? "%.400s and %d more" : "%.400s",
             record->stage_count ? stages->label : "nothing ran", inputs - 1);
    cli_page_begin(to, "Audit", subject);
    cli_notice(to,
               failed     ? CLI_BAD
               : *verdict ? CLI_GOOD
                          : CLI_PLAIN,
               failed     ? "The audit found a fault or a difference."
               : *verdict ? "The audit found nothing wrong."
                          : "No step was checked or compared.");
    if (*verdict)
        cli_lines(to, verdict);
    double if_checked = record->checked && all.ran ? 1 : NAN;
    cli_tile tiles[] = {
        {"Stages", record->stage_count, .remark = "from input to result"},
        {"Steps", all.ran, .remark = "that the networks ran"},
        {"Out of bound", if_checked * all.out_of_bound, .remark = "against fp64"},
        {"Nearest its bound", if_checked * 100 * all.most_used, 1, "%", "of the error allowed"},
        {"Different", all.compared ? (double)all.different : NAN, .remark = "from the record"},
    };
    cli_tiles(to, tiles, DP_COUNT(tiles));
    if (record->checked && all.ran)
        write_plot(record, &all, to);
    write_stages(record, all.compared, to);
    if (steps ? all.ran : all.at_fault)
        write_steps(record, steps, to);
    cli_page_end(to);
}
