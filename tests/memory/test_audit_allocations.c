/* As test_allocations.c, for auditing a run: checking, recording, comparing and explaining. */
#include "tests/unit.h"

#include <stdio.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "engine/base/hash.h"
#include "nets/decapod.h"
#include "tests/memory/scarcity.h"
#include "weights/mapping.h"

/* Small enough to check in fp64 hundreds of times. */
enum { SIDE = 6, CHANNELS = 8 };
static const char LAYER[] = "cbam,6x6x8";

typedef struct {
    dp_model *model;
    dp_array input;
    char path[32]; /* of a record, or of an explanation */
} sample;

static int set_up(void **state)
{
    static float values[CHANNELS * SIDE * SIDE];
    static sample s = {.input = {4, {1, CHANNELS, SIDE, SIDE}, values},
                       .path = "/tmp/decapod-audit-XXXXXX"};
    for (int i = 0; i < CHANNELS * SIDE * SIDE; i++)
        values[i] = (float)(i % 7 - 3);
    assert_ok(dp_model_of_layer(LAYER, &s.model, &err));
    *state = &s;
    return close(mkstemp(s.path));
}

static int tear_down(void **state)
{
    sample *s = *state;
    dp_model_free(s->model);
    return unlink(s->path);
}

static uint64_t hash_of_file(const char *path)
{
    dp_mapping file;
    assert_ok(dp_mapping_open(path, &file, &err));
    uint64_t hash = dp_hash(file.bytes, file.size, 0);
    dp_mapping_close(&file);
    return hash;
}

/* The caller frees the audit, even after a failure. */
static dp_status audit_a_run(const sample *s, dp_audit **audit, dp_record **record, dp_error *err)
{
    dp_runner *runner;
    DP_TRY(dp_audit_create(&(dp_audit_options){.check = true, .keep_tensors = true}, audit, err));
    const dp_runner_options options = {.threads = 1, .trace = dp_audit_trace(*audit)};
    DP_TRY(dp_runner_create(s->model, &options, &runner, err));
    dp_audit_photo(*audit, "input");
    dp_status status = dp_audit_tensors(*audit, runner, &s->input, 1, err);
    dp_runner_free(runner);
    DP_TRY(status);
    return dp_audit_record(*audit, record, err);
}

static dp_status write_record(const void *given, uint64_t *result, dp_error *err)
{
    const sample *s = given;
    dp_audit *audit;
    dp_record *record;
    dp_status status = audit_a_run(s, &audit, &record, err);
    if (status == DP_OK) {
        assert_null(dp_record_first_out_of_bound(record).stage);
        FILE *file = fopen(s->path, "wb");
        status = dp_record_write(record, true, file, err);
        fclose(file);
    }
    if (status == DP_OK)
        *result = hash_of_file(s->path);
    dp_audit_free(audit);
    return status;
}

static void checking_and_recording(void **state)
{
    refuse_each(write_record, *state);
}

typedef struct {
    const char *path;
    dp_record *ours;
} pair;

static dp_status compare(const void *given, uint64_t *result, dp_error *err)
{
    const pair *p = given;
    dp_record *recorded;
    dp_finding difference;
    DP_TRY(dp_record_open(p->path, &recorded, err));
    dp_status status = dp_record_compare(p->ours, recorded, &difference, err);
    assert_null(difference.stage);
    *result = 0;
    for (int i = 0; i < recorded->stages->step_count; i++)
        *result += recorded->stages->steps[i].tensor.values != NULL;
    dp_record_free(recorded);
    return status;
}

static void reading_and_comparing(void **state)
{
    const sample *s = *state;
    dp_audit *audit;
    pair p = {s->path, NULL};
    assert_ok(write_record(s, &(uint64_t){0}, &err));
    assert_ok(audit_a_run(s, &audit, &p.ours, &err));
    refuse_each(compare, &p);
    dp_audit_free(audit);
}

static dp_status explain(const void *given, uint64_t *result, dp_error *err)
{
    const sample *s = given;
    dp_explainer *explainer;
    dp_runner *runner = NULL;
    float values[CHANNELS * SIDE * SIDE];
    dp_array output = s->input;
    output.values = values;
    DP_TRY(dp_explainer_create((dp_element_name){.run = 1, .step = 2}, &explainer, err));
    const dp_trace trace = dp_explainer_trace(explainer);
    dp_status status = dp_runner_create(
        s->model, &(dp_runner_options){.threads = 1, .trace = &trace}, &runner, err);
    if (status == DP_OK)
        status = dp_run(runner, &s->input, 1, &output, err);
    if (status == DP_OK) {
        bool agrees = false;
        FILE *file = fopen(s->path, "w");
        status = dp_explainer_write(explainer, file, &agrees, err);
        fclose(file);
        assert_true(agrees || status != DP_OK);
    }
    if (status == DP_OK)
        *result = hash_of_file(s->path);
    dp_runner_free(runner);
    dp_explainer_free(explainer);
    return status;
}

static void explaining(void **state)
{
    refuse_each(explain, *state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checking_and_recording),
        cmocka_unit_test(reading_and_comparing),
        cmocka_unit_test(explaining),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
