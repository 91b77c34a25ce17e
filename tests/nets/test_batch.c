/* How a batch shares out its photos. The work here only notes who is at it, and with what. */
#include "tests/unit.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/photo/draw.h"
#include "nets/decapod.h"
#include "nets/workers.h"

enum { PHOTOS = 60, THREADS = 4, MB = 1 << 20, NEVER = -1 };

typedef struct {
    int awaited; /* no photo is finished until so many have been begun */
    int fails_at, starves_at;
    int begun, busy, most_busy, threads, most_threads, delivered;
} trial;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int results_held;
static char photo_path[] = "/tmp/decapod-batch-XXXXXX"; /* 4 megapixels */

static void *work(void *user, dp_worker worker, int index)
{
    trial *t = user;
    int threads = dp_worker_describe(worker).threads;
    pthread_mutex_lock(&lock);
    t->begun++;
    t->most_busy = dp_max(t->most_busy, ++t->busy);
    t->threads += threads;
    t->most_threads = dp_max(t->most_threads, t->threads);
    pthread_cond_broadcast(&changed);
    while (t->begun < t->awaited)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);

    usleep(index % 7 ? 100 : 3000); /* so that later photos overtake */
    int *result = index == t->starves_at ? NULL : malloc(sizeof *result);
    pthread_mutex_lock(&lock);
    t->busy--;
    t->threads -= threads;
    if (result)
        *result = index, ++results_held;
    pthread_mutex_unlock(&lock);
    return result;
}

static dp_status deliver(void *user, int index, void *result, dp_error *err)
{
    trial *t = user;
    if (index != t->delivered || *(int *)result != index)
        return dp_fail(err, DP_BAD_DATA, "photo %d came out of turn", index);
    if (index == t->fails_at)
        return dp_fail(err, DP_BAD_FILE, "the disk is full");
    t->delivered++;
    return DP_OK;
}

static void release(void *result)
{
    pthread_mutex_lock(&lock);
    --results_held;
    pthread_mutex_unlock(&lock);
    free(result);
}

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): given, then expected */
    const char *name;
    int count, memory_mb;
    bool large;
    int fails_at, starves_at;
    int at_once, threads;
    dp_status status;
} example;

/* A measurer without a network counts as 8 MB, and the large photo as 40. */
static const example EXAMPLES[] = {
    {"a photo for each thread", PHOTOS, 1000, true, NEVER, NEVER, 4, 4, DP_OK},
    {"few photos share the threads", 3, 1000, false, NEVER, NEVER, 3, 4, DP_OK},
    {"one photo has them all", 1, 1000, false, NEVER, NEVER, 1, 4, DP_OK},
    {"memory for two workers", PHOTOS, 40, false, NEVER, NEVER, 2, 4, DP_OK},
    {"memory for no second worker", PHOTOS, 20, true, NEVER, NEVER, 1, 4, DP_OK},
    {"memory for two photos", PHOTOS, 130, true, NEVER, NEVER, 2, 2, DP_OK},
    {"a photo past the bound goes alone", PHOTOS, 64, true, NEVER, NEVER, 1, 1, DP_OK},
    {"a failed delivery ends it", PHOTOS, 1000, false, 7, NEVER, 4, 4, DP_BAD_FILE},
    {"so does a lack of memory", PHOTOS, 1000, false, NEVER, 7, 4, 4, DP_NO_MEMORY},
};

static void shares_out(void **state)
{
    const example *e = *state;
    const char *paths[PHOTOS];
    for (int i = 0; i < PHOTOS; i++)
        paths[i] = e->large ? photo_path : "absent.jpg";
    trial t = {e->at_once, e->fails_at, .starves_at = e->starves_at};
    dp_batch batch = {paths, e->count, &t, work, deliver, release, (size_t)e->memory_mb * MB};
    dp_worker worker = {0};
    dp_measure_options options = {"crayfish", .running.threads = THREADS};
    assert_ok(dp_measurer_create(&options, &worker.measurer, &err));
    alarm(300); /* with too few lanes, the first photos would wait for ever */
    assert_int_equal(dp_batch_run(&batch, worker, NULL), e->status);
    dp_worker_free(worker);
    assert_int_equal(t.delivered, e->status == DP_OK ? e->count : 7);
    assert_true(e->status == DP_OK ? t.begun == e->count : t.begun < PHOTOS / 2);
    assert_int_equal(t.most_busy, e->at_once);
    assert_int_equal(t.most_threads, e->threads);
    assert_int_equal(results_held, 0);
}

static int write_photo(void **state)
{
    (void)state;
    dp_image photo;
    FILE *file = fdopen(mkstemp(photo_path), "wb");
    assert_ok(dp_image_create(2048, 2048, &photo, &err));
    assert_ok(dp_image_write(&photo, 50, file, &err));
    dp_image_free(&photo);
    return fclose(file);
}

int main(void)
{
    struct CMUnitTest tests[DP_COUNT(EXAMPLES)];
    for (int i = 0; i < DP_COUNT(EXAMPLES); i++)
        tests[i] = (struct CMUnitTest){EXAMPLES[i].name, shares_out,
                                       .initial_state = (void *)&EXAMPLES[i]};
    int failed = cmocka_run_group_tests(tests, write_photo, NULL);
    unlink(photo_path);
    return failed;
}
