/* Each allocation of each call fails in turn. The call must then say so or do without, leak
 * nothing (which the sanitized run sees) and leave what it was given fit for use. */
#include "tests/unit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "engine/base/hash.h"
#include "engine/base/numbers.h"
#include "geometry/frames/stream.h"
#include "nets/decapod.h"
#include "tests/memory/scarcity.h"

#define STARTER "weights/starter/rendered-"
static const char CRAYFISH[] = STARTER "crayfish.safetensors";

typedef struct {
    char text[PATH_MAX];
} file_name;

/* The Makefile renders one photo of each species. */
static file_name specimen_file(const char *species, const char *place, const char *extension)
{
    file_name path;
    const char *folder = getenv("SPECIMENS");
    snprintf(path.text, sizeof path.text, "%s/%s/%s/rendered-2-000.%s",
             folder ? folder : "build/specimens", species, place, extension);
    return path;
}

static dp_image specimen(const char *species)
{
    dp_image photo;
    assert_ok(dp_image_load(specimen_file(species, "images", "jpg").text, &photo, &err));
    return photo;
}

static dp_status open_model(const void *path, uint64_t *result, dp_error *err)
{
    dp_model *model;
    DP_TRY(dp_model_open(path, &model, err));
    *result = dp_model_describe(model)->node_count;
    dp_model_free(model);
    return DP_OK;
}

static dp_status run_model(const void *model, uint64_t *result, dp_error *err)
{
    static float values[3 * 64 * 64];
    const dp_array input = {4, {1, 3, 64, 64}, values};
    const int count = dp_model_describe(model)->output_count;
    dp_array outputs[16] = {{0}};
    dp_runner *runner;
    DP_TRY(dp_runner_create(model, NULL, &runner, err));
    dp_status status = dp_runner_accept(runner, &input, 1, err);
    if (status == DP_OK && (status = dp_blank_outputs(runner, outputs, err)) == DP_OK)
        status = dp_run(runner, &input, 1, outputs, err);
    if (status == DP_OK)
        *result = dp_hash(outputs->values, dp_array_count(outputs) * sizeof(float), 0);
    for (int i = 0; i < count; i++)
        free(outputs[i].values);
    dp_runner_free(runner);
    return status;
}

static void opening_and_running_a_model(void **state)
{
    (void)state;
    dp_model *model;
    refuse_in_turn(open_model, CRAYFISH, false, 1);
    /* jansson makes thousands, and each try parses all that comes before. */
    refuse_in_turn(open_model, CRAYFISH, true, getenv("FULL") && thinning() == 1 ? 1 : 97);
    assert_ok(dp_model_open(CRAYFISH, &model, &err));
    refuse_each(run_model, model);
    dp_model_free(model);
}

static dp_status create_measurer(const void *options, uint64_t *result, dp_error *err)
{
    dp_measurer *measurer;
    DP_TRY(dp_measurer_create(options, &measurer, err));
    *result = dp_measurer_layout(measurer)->count;
    dp_measurer_free(measurer);
    return DP_OK;
}

typedef struct {
    dp_measurer *measurer;
    dp_image photo;
    dp_depth_map depths;
} sitting;

static dp_status measure(const void *given, uint64_t *result, dp_error *err)
{
    const sitting *s = given;
    dp_animals animals;
    dp_shot shot = {&s->photo, .depths = s->depths.values ? &s->depths : NULL};
    DP_TRY(dp_measure_shot(s->measurer, &shot, &animals, err));
    assert_true(animals.count > 0);
    size_t size = dp_measurer_layout(s->measurer)->count * sizeof(double);
    *result = dp_hash(animals.items->values, size, animals.count);
    dp_animals_free(&animals);
    return DP_OK;
}

static void measure_with(const dp_measure_options *options)
{
    refuse_each(create_measurer, options);
    sitting s = {.photo = specimen(options->species)};
    assert_ok(dp_measurer_create(options, &s.measurer, &err));
    if (strcmp(options->species, "morph") == 0)
        assert_ok(dp_depth_map_load(specimen_file("morph", "depth", "npy").text, &s.depths, &err));
    refuse_each(measure, &s);
    dp_depth_map_free(&s.depths);
    dp_measurer_free(s.measurer);
    dp_image_free(&s.photo);
}

typedef struct {
    const char *title, *species, *models;
    double plate_mm;
} pipeline;

static const pipeline PIPELINES[] = {
    {"crayfish", "crayfish", CRAYFISH, 0},
    {"crayfish by threshold", "crayfish", NULL, 0},
    {"crab", "crab", STARTER "crab.safetensors", 250},
    {"shrimp by threshold", "shrimp", NULL, 0},
    {"morph", "morph", STARTER "morph", 0},
};

static void measuring(void **state)
{
    const pipeline *p = *state;
    dp_measure_options options = {p->species, .plate_mm = p->plate_mm};
    if (p->models)
        assert_ok(dp_shelf_open(&p->models, 1, &options.models, &err));
    measure_with(&options);
    dp_shelf_free(options.models);
}

typedef struct {
    dp_shelf *models;
    dp_image photo;
} visit;

/* A frame that cannot be looked at is no failure of the watcher's, but an outcome with a note. */
static dp_status watch(const void *given, uint64_t *result, dp_error *err)
{
    const visit *v = given;
    const dp_tank_frame frame = {"tank", "frame.jpg", .time = {1, 1, 0}};
    dp_watch_options options = {.models = v->models};
    dp_watcher *watcher = NULL;
    dp_observation seen;
    DP_TRY(dp_logbook_open(NULL, true, &options.logbook, err));
    dp_status status = dp_watcher_create(&options, &watcher, err);
    if (status == DP_OK)
        status = dp_watch(watcher, &frame, &v->photo, &seen, err);
    if (status == DP_OK && seen.outcome != DP_FRAME_COUNTED)
        status = dp_fail(err, DP_NO_MEMORY, "%s", seen.note.message);
    if (status == DP_OK)
        *result = dp_hash(&seen.lobster, sizeof seen.lobster, seen.posture);
    dp_watcher_free(watcher);
    dp_logbook_close(options.logbook);
    return status;
}

static void watching_a_lobster(void **state)
{
    (void)state;
    visit v = {.photo = specimen("lobster")};
    assert_ok(dp_shelf_open(&(const char *){STARTER "lobster"}, 1, &v.models, &err));
    refuse_each(watch, &v);
    dp_shelf_free(v.models);
    dp_image_free(&v.photo);
}

static size_t read_file(void *file, uint8_t *to, size_t room)
{
    return fread(to, 1, room, file);
}

static dp_status cut_frames(const void *path, uint64_t *result, dp_error *err)
{
    dp_stream stream = {read_file, .user = fopen(path, "rb")};
    dp_encoded frame;
    bool found;
    assert_non_null(stream.user);
    dp_status status = dp_stream_next(&stream, &frame, &found, err);
    *result = dp_hash(frame.bytes ? frame.bytes : path, frame.bytes ? frame.size : 0, found);
    free(frame.bytes);
    fclose(stream.user);
    dp_stream_close(&stream);
    return status;
}

static void reading_a_cameras_pipe(void **state)
{
    (void)state;
    refuse_each(cut_frames, specimen_file("shrimp", "images", "jpg").text);
}

static dp_status apply_fit(const void *path, uint64_t *result, dp_error *err)
{
    dp_fit *fit;
    dp_estimate estimate = {0};
    DP_TRY(dp_fit_open(path, &fit, err));
    dp_status status = dp_fit_apply(fit, 0, NULL, &(double){200}, NULL, &estimate, err);
    *result = dp_hash(&estimate.value, sizeof estimate.value, 0);
    dp_fit_free(fit);
    return status;
}

/* jansson 2.14 aborts if a long number is what its buffer cannot grow for, so a name comes first.
 */
#define TARGET "wet_weight_of_the_whole_animal_in_grams"

static void applying_a_fit(void **state)
{
    (void)state;
    char path[] = "/tmp/decapod-fit-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs("length_px," TARGET "\n", file);
    for (int i = 0; i < 20; i++)
        fprintf(file, "%d,%d\n", 100 + 20 * i, 5 + i * i);
    fclose(file);
    dp_fitting *fitting;
    dp_fitting_request request = {path, .targets = TARGET, .method = "knn"};
    assert_ok(dp_fitting_run(&request, &fitting, &err));
    file = fopen(path, "w");
    assert_ok(dp_fit_write(dp_fitting_fit(fitting), file, &err));
    fclose(file);

    refuse_each(apply_fit, path);
    measure_with(&(dp_measure_options){"crayfish", .fits = {dp_fitting_fit(fitting)}, 1});
    dp_fitting_free(fitting);
    unlink(path);
}

/* Two grey pixels side by side, and EXIF that stands them on end. */
static const char TURNED_PNG[] =
    "\211PNG\r\n\32\n"
    "\0\0\0\15IHDR\0\0\0\2\0\0\0\1\10\0\0\0\0\321\111\40\126"
    "\0\0\0\32eXIf\115\115\0\52\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0\0\0\0\0\326\147\113\151"
    "\0\0\0\13IDAT\170\234\143\140\144\2\0\0\7\0\4\166\111\343\50"
    "\0\0\0\0IEND\256\102\140\202";

static dp_status decode_png(const void *bytes, uint64_t *result, dp_error *err)
{
    dp_image photo;
    DP_TRY(dp_image_decode(bytes, sizeof TURNED_PNG - 1, &photo, err));
    assert_int_equal(photo.height, 2);
    *result = dp_hash(photo.pixels, 2 * photo.stride, 0);
    dp_image_free(&photo);
    return DP_OK;
}

static void reading_a_turned_png(void **state)
{
    (void)state;
    refuse_each(decode_png, TURNED_PNG);
}

int main(void)
{
    enum { OTHERS = 5 };
    struct CMUnitTest tests[OTHERS + DP_COUNT(PIPELINES)] = {
        cmocka_unit_test(opening_and_running_a_model), cmocka_unit_test(applying_a_fit),
        cmocka_unit_test(watching_a_lobster),          cmocka_unit_test(reading_a_cameras_pipe),
        cmocka_unit_test(reading_a_turned_png),
    };
    for (int i = 0; i < DP_COUNT(PIPELINES); i++)
        tests[OTHERS + i] = (struct CMUnitTest){PIPELINES[i].title, measuring,
                                                .initial_state = (void *)&PIPELINES[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
