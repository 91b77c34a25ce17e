#include "nets/audit/store.h"

#include <stdlib.h>

#include "weights/fields.h"

enum { MOST_ENTRIES = 1 << 20, NOTES_AT_A_TIME = 16 };

dp_status dp_record_create(dp_record **out, dp_error *err)
{
    dp_record *record = *out = calloc(1, sizeof **out);
    if (record && (record->store = calloc(1, sizeof *record->store)) &&
        (record->store->texts = json_object()))
        return DP_OK;
    dp_record_free(record);
    *out = NULL;
    return dp_out_of_memory(err);
}

void dp_record_release_stage(const dp_record *record, dp_audited_stage *stage)
{
    for (int i = 0; i < stage->step_count && !record->store->file.header; i++)
        free(stage->steps[i].tensor.values);
    free(stage->steps);
    free(stage->notes);
    *stage = (dp_audited_stage){0};
}

void dp_record_free(dp_record *record)
{
    if (record && record->store) {
        for (int i = 0; i < record->stage_count; i++)
            dp_record_release_stage(record, &record->stages[i]);
        json_decref(record->store->texts);
        dp_safetensors_close(&record->store->file);
        free(record->store);
        free(record->stages);
    }
    free(record);
}

dp_status dp_record_keep(dp_record *record, const char **text, dp_error *err)
{
    json_t *texts = record->store->texts, *kept = json_object_get(texts, *text);
    if (!kept && json_object_set_new_nocheck(texts, *text, kept = dp_json_string(*text)))
        return dp_out_of_memory(err);
    *text = json_string_value(kept);
    return DP_OK;
}

static dp_status count_entries(dp_record *record, int more, dp_error *err)
{
    if ((record->store->size += (size_t)more) > MOST_ENTRIES)
        return dp_fail(
            err, DP_BAD_DATA,
            "a record cannot hold over %d stages, steps and numbers; take fewer photos at a time",
            MOST_ENTRIES);
    return DP_OK;
}

dp_status dp_record_add_note(dp_record *record, dp_audited_stage *stage, dp_audited_note note,
                             dp_error *err)
{
    DP_TRY(count_entries(record, 1, err));
    DP_TRY(dp_record_keep(record, &note.name, err));
    if (note.text)
        DP_TRY(dp_record_keep(record, &note.text, err));
    if (stage->note_count % NOTES_AT_A_TIME == 0) {
        void *notes =
            realloc(stage->notes, ((size_t)stage->note_count + NOTES_AT_A_TIME) * sizeof note);
        if (!notes)
            return dp_out_of_memory(err);
        stage->notes = notes;
    }
    stage->notes[stage->note_count++] = note;
    return DP_OK;
}

dp_status dp_record_add_steps(dp_record *record, dp_audited_stage *stage, int count, dp_error *err)
{
    DP_TRY(count_entries(record, count, err));
    if (!(stage->steps = calloc((size_t)count, sizeof *stage->steps)))
        return dp_out_of_memory(err);
    stage->step_count = count;
    stage->run = ++record->store->runs;
    return DP_OK;
}

dp_status dp_record_add_stage(dp_record *record, dp_audited_stage *stage, dp_error *err)
{
    DP_TRY(count_entries(record, 1, err));
    DP_TRY(dp_record_keep(record, &stage->name, err));
    if (record->stage_count == record->store->room) {
        int room = 2 * record->stage_count + 16;
        void *stages = realloc(record->stages, (size_t)room * sizeof *stage);
        if (!stages)
            return dp_out_of_memory(err);
        record->stages = stages;
        record->store->room = room;
    }
    record->stages[record->stage_count++] = *stage;
    *stage = (dp_audited_stage){0};
    return DP_OK;
}

static dp_finding first_step(const dp_record *record, bool with_nan)
{
    for (int i = 0; i < record->stage_count; i++) {
        const dp_audited_stage *stage = &record->stages[i];
        for (int k = 0; k < stage->step_count; k++)
            if (with_nan ? stage->steps[k].check.nans > 0 : stage->steps[k].check.used > 1)
                return (dp_finding){stage, &stage->steps[k]};
    }
    return (dp_finding){NULL, NULL};
}

dp_finding dp_record_first_out_of_bound(const dp_record *record)
{
    return first_step(record, false);
}

dp_finding dp_record_first_nan(const dp_record *record)
{
    return first_step(record, true);
}
