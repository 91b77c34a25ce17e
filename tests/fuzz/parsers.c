/* The harnesses for all but models. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/hash.h"
#include "engine/base/numbers.h"
#include "geometry/frames/stream.h"
#include "nets/decapod.h"
#include "regress/csv_write.h"
#include "regress/fit_file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/packing.h"

/* Reads every value, for the sanitizer to see. */
static void read_through(const dp_array *array)
{
    dp_hash(array->values, dp_array_count(array) * sizeof *array->values, 0);
}

void fuzz_npy(trial *input)
{
    dp_array array;
    if (dp_array_load_npy(as_file(0, input->bytes, input->size), &array, &(dp_error){""}) != DP_OK)
        return;
    expect(dp_array_count(&array) < input->size, "no more values than bytes");
    read_through(&array);
    free(array.values);
}

void fuzz_calibration(trial *input)
{
    const char *path = as_file(0, input->bytes, input->size);
    dp_error err;
    dp_intrinsics camera;
    if (dp_intrinsics_load(path, &camera, &err) == DP_OK)
        dp_distance_in_space(&camera, (dp_point){0, 0}, 300, (dp_point){camera.width, 5}, 320);
    dp_scale scale;
    if (dp_scale_load(path, &scale, &err) != DP_OK)
        return;
    dp_scale_reach(&scale);
    packed text;
    FILE *to = open_memstream(&text.bytes, &text.size);
    expect(dp_scale_write(&scale, to, &err) == DP_OK && fclose(to) == 0 &&
               dp_scale_load(as_file(0, text.bytes, text.size), &scale, &err) == DP_OK,
           "a calibration that can be saved and read again");
    free(text.bytes);
}

/* Compared with itself, all of its steps are matched. With other hashes, their tensors are too. */
void fuzz_record(trial *input)
{
    const char *path = as_file(0, input->bytes, input->size);
    dp_record *ours, *recorded;
    dp_error err;
    if (dp_record_open(path, &recorded, &err) != DP_OK)
        return;
    expect(dp_record_open(path, &ours, &err) == DP_OK, "a record that opens twice");
    ours->arithmetic += dp_random_int(&input->random, 0, 1);
    for (dp_audited_stage *s = ours->stages; s < ours->stages + ours->stage_count; s++) {
        s->hash++;
        for (int i = 0; i < s->step_count; i++)
            s->steps[i].hash++;
    }
    dp_finding first;
    dp_record_compare(ours, recorded, &first, &err);
    dp_array array;
    if (dp_record_input(recorded, 0, &array))
        read_through(&array);
    dp_record_free(ours);
    dp_record_free(recorded);
}

static size_t read_piece(void *user, uint8_t *to, size_t room)
{
    trial *input = user;
    size_t size = (size_t)1 << dp_random_int(&input->random, 0, 10);
    size = size < room ? size : room;
    size = size < input->size ? size : input->size;
    memcpy(to, input->bytes, size);
    input->bytes += size;
    input->size -= size;
    return size;
}

void fuzz_pipe(trial *input)
{
    const size_t given = input->size;
    dp_stream stream = {.read = read_piece, .user = input};
    dp_encoded frame;
    dp_error err;
    bool found;
    for (size_t taken = 0; dp_stream_next(&stream, &frame, &found, &err) == DP_OK && found;) {
        taken += frame.bytes ? frame.size : 1;
        expect(taken <= given, "no byte in two frames");
        dp_image image;
        if (dp_stream_decode(&stream, frame, &image, &err) == DP_OK)
            dp_image_free(&image);
        free(frame.bytes);
    }
    dp_stream_close(&stream);
}

static void check_cells_stay_text(const char *csv)
{
    bool quoted = false;
    for (const char *at = csv; *at; quoted ^= *at++ == '"') {
        if (quoted || (at > csv && at[-1] != ',' && at[-1] != '\n'))
            continue;
        const char *cell = at + (*at == '"');
        char *end;
        strtod(cell, &end);
        expect(!*cell || !strchr("=+-@", *cell) || (end > cell && strchr(",\n", *end)),
               "no formula in a cell");
    }
}

static void hear(void *context, const char *sentence)
{
    (void)context;
    expect(*sentence, "a note that says something");
}

static void predict(const dp_fit *fit, const char *table, const char *truth)
{
    dp_agreement agreements[DP_MAX_TARGETS];
    packed text;
    FILE *to = open_memstream(&text.bytes, &text.size);
    dp_fit_predict(fit, table, truth, &(dp_listener){hear, NULL}, to, agreements, &(dp_error){""});
    fclose(to);
    check_cells_stay_text(text.bytes);
    free(text.bytes);
}

/* A table with the fit's own columns, and a row for each of its kinds of animal. */
static const char *table_for(const dp_fit *fit, dp_random *random)
{
    static const char *const VALUES[] = {"1", "350.5", "20000", "0", "-2", "1e99", ""};
    packed text;
    FILE *to = open_memstream(&text.bytes, &text.size);
    for (int row = -1; row < fit->targets->model_count; row++) {
        const char *first = row < 0 ? fit->kind_column : fit->targets->models[row].kind;
        dp_csv_write_text(to, first ? first : "other");
        for (int i = 0; i < fit->feature_count; i++) {
            fputc(',', to);
            if (row < 0)
                dp_csv_write_text(to, fit->features[i]);
            else
                fputs(VALUES[dp_random_int(random, 0, DP_COUNT(VALUES) - 1)], to);
        }
        fputs(row < 0 ? ",image_width,image_height,method\n" : ",256,256,threshold\n", to);
    }
    fclose(to);
    const char *path = as_file(1, text.bytes, text.size);
    free(text.bytes);
    return path;
}

void fuzz_fit(trial *input)
{
    dp_fit *fit;
    if (dp_fit_open(as_file(0, input->bytes, input->size), &fit, &(dp_error){""}) != DP_OK)
        return;
    predict(fit, table_for(fit, &input->random), NULL);
    dp_fit_free(fit);
}

static void fit_and_apply(const dp_fitting_request *request)
{
    dp_fitting *fitting;
    dp_error err;
    if (dp_fitting_run(request, &fitting, &err) != DP_OK)
        return;
    packed text;
    FILE *to = open_memstream(&text.bytes, &text.size);
    dp_status written = dp_fit_write(dp_fitting_fit(fitting), to, &err);
    fclose(to);
    dp_fit *fit;
    if (written == DP_OK) {
        expect(dp_fit_open(as_file(2, text.bytes, text.size), &fit, &err) == DP_OK, err.message);
        predict(fit, request->table, request->truth);
        dp_fit_free(fit);
    }
    free(text.bytes);
    dp_fitting_free(fitting);
}

/* A form feed, if there is one, stands between a table and its sheet of true values. */
void fuzz_table(trial *input)
{
    static const char *const METHODS[] = {"linear", "linear", "power", "knn", "linear", "auto"};
    static const char *const PHOTOS[] = {"a/c1.jpg", "b/c1.png", "C2.JPG"};
    const uint8_t *feed = memchr(input->bytes, '\f', input->size);
    size_t size = feed ? (size_t)(feed - input->bytes) : input->size;
    const char *table = as_file(0, input->bytes, size);
    const char *truth = feed ? as_file(1, feed + 1, input->size - size - 1) : NULL;
    dp_error err;
    int way = dp_random_int(&input->random, 0, 7), count;
    if (way < DP_COUNT(METHODS)) {
        fit_and_apply(&(dp_fitting_request){table, truth, truth && !way ? "all" : "weight",
                                            .method = METHODS[way], .threads = 1,
                                            .listener = {hear, NULL}});
    } else if (way == DP_COUNT(METHODS)) {
        dp_entries *entries;
        dp_entries_read(table, PHOTOS, DP_COUNT(PHOTOS), &entries, &err);
        dp_entries_free(entries);
    } else {
        dp_tank_place *places;
        dp_tank_places_read(table, &places, &count, &err);
        free(places);
    }
}
