/* The body of an audit's report: the chain of stages, and a table of each run's steps. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "engine/base/numbers.h"
#include "tools/cli/audit/report.h"

enum { LINE = 100, NOTES_AT = 32, MOST_SHARED_NOTES = 40 };

int cli_notes_shown(const dp_audited_stage *stage)
{
    return stage->animal ? stage->note_count : dp_min(stage->note_count, MOST_SHARED_NOTES);
}

const char *cli_note_value(const dp_audited_note *note, dp_numeral *room)
{
    *room = isnan(note->number) ? (dp_numeral){"-"} : dp_print_number(note->number, 7);
    return !note->text ? room->text : *note->text ? note->text : "-";
}

cli_shape cli_step_shape(const dp_audited_step *step)
{
    cli_shape shape = {""};
    for (int i = 1, length = 0; i < step->tensor.rank; i++)
        length += sprintf(shape.text + length, i > 1 ? "x%d" : "%d", step->tensor.dims[i]);
    return shape;
}

static void print_check(const dp_step_check *check)
{
    printf(" %10.3g %10.3g %8.1e %8.1e %6.3g%% %8.1e %4zu %4zu %8zu", check->low, check->high,
           check->largest.error, check->largest.bound, round(1000 * check->used) / 10, check->drift,
           check->nans, check->infinities, check->denormals);
}

static void print_outcome(const dp_audited_step *step)
{
    if (step->other_weights)
        printf("  [OTHER WEIGHTS]");
    else if (step->outcome == DP_DIFFERENT)
        printf("  [DIFFERS]");
    else if (step->outcome == DP_WITHIN_BOUND)
        printf("  [%.1e from the record, bound %.1e]", step->difference.error,
               step->difference.bound);
    puts(step->check.used > 1 ? "  [OUT OF BOUND]" : "");
}

static void print_steps(const dp_audited_stage *run, bool checked)
{
    printf("\n%4s %-16s %-16s %-14s %5s", "step", "operator", "algorithm", "shape", "done");
    if (checked)
        printf(" %10s %10s %8s %8s %7s %8s %4s %4s %8s  modules\n", "low", "high", "error", "bound",
               "used", "drift", "NaN", "inf", "denormal");
    else
        printf(" %-16s  modules\n", "hash");
    for (const dp_audited_step *step = run->steps; step < run->steps + run->step_count; step++) {
        printf("%4td %-16s %-16s %-14s %4.*f%%", step - run->steps, step->op, step->algorithm,
               cli_step_shape(step).text, step->share > 0 && step->share < 0.095,
               100 * step->share);
        if (checked && step->share > 0)
            print_check(&step->check);
        else if (!checked && step->hashed)
            printf(" %016" PRIx64, step->hash);
        else
            printf(" %-*s", checked ? 75 : 16, "");
        printf("  %s", step->modules);
        print_outcome(step);
    }
    putchar('\n');
}

static void print_notes(const dp_audited_stage *stage, int column)
{
    int shown = cli_notes_shown(stage);
    for (const dp_audited_note *note = stage->notes; note < stage->notes + shown; note++) {
        dp_numeral room;
        const char *value = cli_note_value(note, &room);
        if (column > NOTES_AT && column + strlen(note->name) + strlen(value) + 3 > LINE)
            column = printf("\n%*s", NOTES_AT, "") - 1;
        column += printf("  %s %s", note->name, value);
    }
    if (shown < stage->note_count)
        printf("  (and %d more)", stage->note_count - shown);
}

static void print_stage(const dp_audited_stage *stage, bool checked, bool steps)
{
    int column = printf("  %-13s ", stage->name);
    if (stage->steps) {
        printf("%16s  run %d  model %s  steps %d", "", stage->run, stage->model, stage->step_count);
        bool fails = false;
        for (int i = 0; i < stage->step_count; i++)
            fails |= stage->steps[i].check.used > 1;
        fputs(fails ? "  [OUT OF BOUND]" : checked ? "  within bounds" : "", stdout);
    } else {
        print_notes(stage, column + printf("%016" PRIx64, stage->hash));
    }
    puts(stage->outcome == DP_DIFFERENT ? "  [DIFFERS]" : "");
    if (stage->steps && steps)
        print_steps(stage, checked);
}

void cli_print_record(const dp_record *record, bool steps)
{
    const dp_audited_stage *end, *last = record->stages + record->stage_count;
    for (const dp_audited_stage *first = record->stages; first < last; first = end) {
        int animals = 0;
        for (end = first; end < last && end->photo == first->photo; end++)
            animals = dp_max(animals, end->animal);
        puts(first->label);
        for (int animal = 0; animal <= animals; animal++) {
            if (animal)
                printf("%s, animal %d\n", first->label, animal);
            for (const dp_audited_stage *stage = first; stage < end; stage++)
                if (stage->animal == animal)
                    print_stage(stage, record->checked, steps);
        }
        putchar('\n');
    }
}
