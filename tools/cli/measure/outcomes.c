/* From a photo to its outcome, and from that to rows. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/common/json_lines.h"
#include "tools/cli/measure/job.h"

/* Keeps the bytes, whatever their encoding. */
static json_t *exact_text(const char *text)
{
    return text ? json_string_nocheck(text) : json_null();
}

/* Each animal is [KINDS, VALUES, DOUBT]. */
static json_t *pack_animals(const dp_animals *animals, const dp_row_layout *layout)
{
    json_t *list = json_array();
    for (int i = 0; i < animals->count; i++) {
        const dp_animal *animal = &animals->items[i];
        json_t *kinds = json_array(), *values = json_array();
        for (int k = 0; k < DP_MAX_KINDS; k++)
            cli_json_append(&kinds, exact_text(animal->kinds[k]));
        for (int k = 0; k < layout->count; k++)
            cli_json_append(&values, cli_json_number(animal->values[k]));
        cli_json_append(&list, json_pack("[ooo]", kinds, values, exact_text(animal->doubt)));
    }
    return list;
}

/* They have no figures, and their kinds are the outcome's own strings. */
static dp_status unpack_animals(const json_t *outcome, const dp_row_layout *layout, dp_animals *out,
                                dp_error *err)
{
    const json_t *list = json_object_get(outcome, "animals");
    if (!(out->items = calloc(json_array_size(list) + 1, sizeof *out->items)))
        return dp_out_of_memory(err);
    out->count = (int)json_array_size(list);
    out->scale.mm_per_px = json_number_value(json_object_get(outcome, "mm_per_px"));
    for (int i = 0; i < out->count; i++) {
        dp_animal *animal = &out->items[i];
        const json_t *parts = json_array_get(list, i), *kinds = json_array_get(parts, 0);
        const char *doubt = json_string_value(json_array_get(parts, 2));
        for (int k = 0; k < DP_MAX_KINDS; k++)
            animal->kinds[k] = json_string_value(json_array_get(kinds, k));
        for (int k = 0; k < layout->count; k++) {
            const json_t *value = json_array_get(json_array_get(parts, 1), k);
            animal->values[k] = json_is_number(value) ? json_number_value(value) : NAN;
        }
        snprintf(animal->doubt, sizeof animal->doubt, "%s", doubt ? doubt : "");
    }
    return DP_OK;
}

/* The row names the photo already. */
static const char *without_path(const char *message, const char *path)
{
    size_t length = strlen(path);
    bool named = strncmp(message, path, length) == 0 && strncmp(message + length, ": ", 2) == 0;
    return named ? message + length + 2 : message;
}

/* The overlay comes last, since it is drawn on the photo itself. */
static json_t *findings(const cli_measure_job *job, int index, dp_frame *frame,
                        const dp_animals *animals)
{
    const dp_row_layout *layout = job->table.layout;
    json_t *found = json_pack("{s:o, s:f, s:o}", "animals", pack_animals(animals, layout),
                              "mm_per_px", animals->scale.mm_per_px, "labels",
                              cli_labels_of_animals(&job->batch.labels, &frame->photo, animals,
                                                    layout, job->setup.options.species));
    if (job->report.path)
        cli_json_merge(&found,
                       json_pack("{s:o}", "pictures",
                                 cli_report_pictures(&job->report, &frame->photo, animals)));
    dp_error cause;
    if (job->overlay_folder &&
        cli_overlay_save(&job->overlays, index, frame, animals, layout, &cause) != DP_OK)
        cli_json_merge(&found, json_pack("{s:o}", "mishap", exact_text(cause.message)));
    return found;
}

json_t *cli_measure_frame(const cli_measure_job *job, dp_measurer *measurer, int index,
                          dp_frame frame, const dp_error *trouble)
{
    const char *path = job->batch.photos.paths[index];
    dp_animals animals = {0};
    dp_error cause;
    cli_auditing_photo(job->auditing, path, frame.number, trouble ? NULL : &frame.photo);
    dp_shot shot = {&frame.photo, path, .usual_width = job->usual.width, job->usual.height};
    if (!trouble && cli_morph_measure(&job->setup.morph, measurer, index, shot, &animals, &cause))
        trouble = &cause;
    const char *failure = trouble ? without_path(trouble->message, path) : NULL;
    cli_auditing_failure(job->auditing, failure);
    json_t *outcome = cli_outcome_for(&frame.photo);
    cli_json_merge(&outcome, failure ? json_pack("{s:o}", "failure", exact_text(failure))
                                     : findings(job, index, &frame, &animals));
    dp_animals_free(&animals);
    dp_image_free(&frame.photo);
    return outcome;
}

static void complain(cli_measure_job *job, const cli_result *result, const char *mishap)
{
    if (result->failure || mishap)
        cli_batch_hush(&job->batch);
    if (result->failure && result->frame.number)
        cli_refuse("frame %" PRId64 ": %s", result->frame.number, result->failure);
    else if (result->failure)
        cli_refuse("%s: %s", cli_is_pipe(result->image) ? "standard input" : result->image,
                   result->failure);
    if (mishap)
        job->overlay_failed = cli_refuse("%s", mishap);
}

static void count(cli_tally *tally, const cli_result *result, const dp_grades *grades)
{
    tally->seen++;
    tally->failed += result->failure != NULL;
    tally->empty += !result->failure && result->animals.count == 0;
    for (int i = 0; i < result->animals.count; i++) {
        const dp_animal *animal = &result->animals.items[i];
        int grade = grades ? dp_grade_of(grades, animal) : -1;
        ++*(*animal->doubt ? &tally->doubtful : &tally->sure);
        if (grade >= 0 && !*animal->doubt)
            tally->graded[grade]++;
    }
}

static dp_status add_rows(cli_measure_job *job, const cli_result *result, const json_t *pictures,
                          dp_error *err)
{
    DP_TRY(cli_report_add(&job->report, result, pictures, err));
    return cli_table_add(&job->table, result, err);
}

dp_status cli_write_outcome(cli_measure_job *job, int index, dp_frame frame, json_t *outcome,
                            dp_error *err)
{
    frame.photo = cli_outcome_photo(outcome);
    cli_result result = {job->batch.photos.paths[index],
                         json_string_value(json_object_get(outcome, "failure")), .frame = frame};
    DP_TRY(unpack_animals(outcome, job->table.layout, &result.animals, err));
    complain(job, &result, json_string_value(json_object_get(outcome, "mishap")));
    count(&job->tally, &result, job->table.grades);
    dp_status status = cli_morph_keep(&job->setup.morph, &result.animals, err);
    if (status == DP_OK)
        status = add_rows(job, &result, json_object_get(outcome, "pictures"), err);
    dp_animals_free(&result.animals);
    return status;
}

dp_status cli_write_combined(cli_measure_job *job, dp_error *err)
{
    const cli_morph *morph = &job->setup.morph;
    dp_animals animals;
    dp_status status =
        dp_combine_views(job->table.layout, morph->rows, morph->row_count, &animals, err);
    for (int i = 0; i < animals.count && status == DP_OK; i++) {
        cli_result result = {.animals = {&animals.items[i], .count = 1}};
        status = add_rows(job, &result, NULL, err);
        job->tally.combined++;
        job->tally.combined_sure += !*animals.items[i].doubt;
    }
    dp_animals_free(&animals);
    return status;
}
