/* The end of an audit's report: what was found first, or that nothing was. */
#include <math.h>

#include "engine/base/numbers.h"
#include "tools/cli/audit/report.h"

enum { MOST_NOTES = 8 };

static void print_place(FILE *to, const char *what, dp_finding found)
{
    const dp_audited_stage *stage = found.stage;
    fprintf(to, "%s: ", what);
    if (found.step)
        fprintf(to, "step %td (%s, %s)", found.step - stage->steps, found.step->modules,
                found.step->op);
    else
        fprintf(to, "stage %s", stage->name);
    if (stage->run > 1)
        fprintf(to, " of run %d", stage->run);
    if (stage->animal)
        fprintf(to, ", animal %d", stage->animal);
    if (stage->photo > 1)
        fprintf(to, ", photo %d%s%s", stage->photo, *stage->label ? ": " : "", stage->label);
    fputc('\n', to);
}

static void print_deviation(FILE *to, const dp_audited_step *step, const dp_deviation *at,
                            const char *other)
{
    size_t inner = dp_array_count(&step->tensor);
    fprintf(to, "  element %zu [", at->element);
    for (int i = 0; i < step->tensor.rank; i++) {
        inner /= (size_t)step->tensor.dims[i];
        fprintf(to, i ? ", %zu" : "%zu", at->element / inner % (size_t)step->tensor.dims[i]);
    }
    fprintf(to, "] is %.9g (%a); %s %.9g (%a)\n", at->value, at->value, other, at->expected,
            at->expected);
    if (at->bound > 0)
        fprintf(to, "  that is off by %.2g, and the bound is %.2g\n", at->error, at->bound);
}

bool cli_print_check(FILE *to, const dp_record *record)
{
    dp_finding fault = dp_record_first_out_of_bound(record), nan = dp_record_first_nan(record);
    int count = 0;
    for (const dp_audited_stage *s = record->stages; s < record->stages + record->stage_count; s++)
        for (int i = 0; i < s->step_count; i++)
            count += s->steps[i].share > 0;
    if (nan.step)
        print_place(to, "first NaN", nan);
    if (fault.step) {
        print_place(to, "first out of bound", fault);
        print_deviation(to, fault.step, &fault.step->check.tightest, "fp64 gives");
        if (!isfinite(fault.step->check.tightest.value))
            fputs("  a sum on the way to it may have passed the largest float\n", to);
    } else if (count) {
        fprintf(to, "all %d steps that ran are within their bounds\n", count);
    }
    return fault.step != NULL;
}

/* Two numbers that differ never look alike. */
static void print_value(FILE *to, const dp_audited_note *note)
{
    dp_numeral brief = dp_print_number(note->number, 15);
    if (note->text)
        fprintf(to, "'%s'", note->text);
    else if (dp_scan_number(brief.text, NULL) == note->number)
        fputs(brief.text, to);
    else
        fprintf(to, "%.17g", note->number);
}

static void print_stage_difference(FILE *to, const dp_audited_stage *stage)
{
    int shown = 0;
    for (int i = 0; i < stage->note_count && shown < MOST_NOTES; i++) {
        const dp_audited_note *note = &stage->notes[i];
        if (!note->recorded)
            continue;
        fprintf(to, "  %s is ", note->name);
        print_value(to, note);
        fprintf(to, "; the record has ");
        print_value(to, note->recorded);
        shown += fputc('\n', to) != EOF;
    }
    if (!shown)
        fprintf(to, "%s\n",
                stage->outcome != DP_DIFFERENT ? "  only the record has it"
                : stage->unmatched             ? "  the record has no such stage"
                                               : "  its result has another hash");
}

static void print_step_difference(FILE *to, const dp_audited_step *step, const dp_record *recorded)
{
    if (step->other_weights)
        fputs("  its weights have another hash\n", to);
    if (step->located)
        print_deviation(to, step, &step->difference, "the record has");
    else if (!step->other_weights)
        fprintf(to, "%s\n",
                recorded->has_tensors
                    ? "  its output has another shape or hash"
                    : "  its output has another hash; a record made with --tensors "
                      "would show the element");
}

/* A stage keeps no tensor, so the network's input shows what changed in a photo. */
static void print_first_element(FILE *to, const dp_record *record, const dp_audited_stage *from)
{
    for (const dp_audited_stage *s = from; s < record->stages + record->stage_count; s++) {
        for (int i = 0; i < s->step_count; i++) {
            const dp_audited_step *step = &s->steps[i];
            if (step->outcome == DP_DIFFERENT && step->located) {
                print_place(to, "first element that differs", (dp_finding){s, step});
                print_deviation(to, step, &step->difference, "the record has");
                return;
            }
        }
    }
}

static void print_tally(FILE *to, const dp_record *record, const dp_record *recorded)
{
    int tally[DP_DIFFERENT + 1] = {0}, only_ours = 0, only_theirs = recorded->stage_count;
    bool exact = recorded->arithmetic == record->arithmetic;
    for (const dp_audited_stage *s = record->stages; s < record->stages + record->stage_count;
         s++) {
        only_ours += s->unmatched && s->outcome == DP_DIFFERENT;
        only_theirs -= !s->unmatched;
        tally[s->outcome] += !s->step_count && !s->unmatched;
        for (int i = 0; i < s->step_count && !s->unmatched; i++)
            tally[s->steps[i].outcome] += s->steps[i].hashed;
    }
    if (recorded->arithmetic == DP_PYTORCH_ARITHMETIC)
        fprintf(to, "the record is of %s, so values are compared within bounds, not bit for bit\n",
                recorded->source);
    else if (!exact)
        fprintf(
            to,
            "the record has version %d of the arithmetic and this decapod version %d, so values "
            "are compared within bounds, not bit for bit\n",
            recorded->arithmetic, record->arithmetic);
    fprintf(to, "steps and stages: %d with the same bits, ", tally[DP_SAME_BITS]);
    if (!exact)
        fprintf(to, "%d within bounds, ", tally[DP_WITHIN_BOUND]);
    fprintf(to, "%d different, %d not compared\n", tally[DP_DIFFERENT], tally[DP_NOT_COMPARED]);
    if (tally[DP_NOT_COMPARED] && !recorded->has_tensors)
        fprintf(to, "  %s; a record made with --tensors lets their values be compared\n",
                exact ? "those were computed in other regions, as by --dense"
                      : "hashes cannot say how near those are");
    else if (tally[DP_NOT_COMPARED] && exact)
        fputs("  the record did not compute those where this run did\n", to);
    if (only_ours || only_theirs)
        fprintf(to, "stages without a counterpart: %d in this run, %d in the record\n", only_ours,
                only_theirs);
}

void cli_print_comparison(FILE *to, const dp_record *record, const dp_record *recorded,
                          dp_finding first)
{
    print_tally(to, record, recorded);
    if (!first.stage) {
        fputs("no difference from the record\n", to);
        return;
    }
    print_place(to, "first difference", first);
    if (first.step)
        print_step_difference(to, first.step, recorded);
    else
        print_stage_difference(to, first.stage);
    if (!first.step && first.stage->outcome == DP_DIFFERENT)
        print_first_element(to, record, first.stage);
}
