/* One thread reads and another decodes, so that the pipe is drained however slow the decoding. Each
 * hands on through a slot that holds one frame. */
#include "geometry/frames/camera.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "geometry/frames/stream.h"

enum { STACK_BYTES = 1 << 20 };

typedef struct {
    bool full;
    dp_frame frame;
    dp_encoded encoded;
    dp_status status;
    dp_error error;
} slot;

struct dp_camera {
    int file, alarm, read_error;
    bool latest;
    dp_stream stream;
    pthread_t threads[2];
    int thread_count;
    atomic_bool stopping;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    slot arrived, decoded;
    bool stopped;
    int64_t given;
    int64_t given_ms, work_ms, decoding_ms; /* when the caller took a frame; how long each took */
    bool awaited;
};

static int64_t now_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void empty(slot *held)
{
    free(held->encoded.bytes);
    dp_image_free(&held->frame.photo);
    *held = (slot){0};
}

static slot take(dp_camera *camera, slot *from)
{
    slot taken = *from;
    *from = (slot){0};
    pthread_cond_broadcast(&camera->changed);
    return taken;
}

/* The mark of the end never pushes a frame out. Returns whether more is to come. */
static bool put(dp_camera *camera, slot *into, slot item)
{
    pthread_mutex_lock(&camera->lock);
    while (into->full && !(camera->latest && item.frame.number) && !camera->stopped)
        pthread_cond_wait(&camera->changed, &camera->lock);
    empty(into);
    *into = item;
    into->full = true;
    bool goes_on = item.frame.number && !camera->stopped;
    pthread_cond_broadcast(&camera->changed);
    pthread_mutex_unlock(&camera->lock);
    return goes_on;
}

static size_t read_some(void *user, uint8_t *to, size_t room)
{
    dp_camera *camera = user;
    struct pollfd files[] = {{camera->file, POLLIN, 0}, {camera->alarm, POLLIN, 0}};
    while (!camera->stopping) {
        if (poll(files, 2, -1) <= 0 || !files[0].revents)
            continue;
        ssize_t got = read(camera->file, to, room);
        if (got >= 0)
            return (size_t)got;
        if (errno != EINTR && errno != EAGAIN) {
            camera->read_error = errno;
            break;
        }
    }
    return 0;
}

static void *keep_reading(void *user)
{
    dp_camera *camera = user;
    slot item = {0};
    for (int64_t number = 1;; number++) {
        bool found;
        item.status = dp_stream_next(&camera->stream, &item.encoded, &found, &item.error);
        if (!found && camera->read_error)
            item.status = dp_fail(&item.error, DP_BAD_FILE, "%s", strerror(camera->read_error));
        item.frame = (dp_frame){found ? number : 0, .time_ms = now_ms(CLOCK_REALTIME)};
        if (!put(camera, &camera->arrived, item))
            return NULL;
    }
}

/* With `latest`, a frame that is decoded early only goes stale, so the work is put off until the
 * caller should be nearly ready. */
static slot await_arrival(dp_camera *camera)
{
    pthread_mutex_lock(&camera->lock);
    while (!camera->stopped) {
        int64_t due = camera->given_ms + camera->work_ms - 2 * camera->decoding_ms;
        bool early = camera->latest && !camera->awaited && now_ms(CLOCK_MONOTONIC) < due;
        if (camera->arrived.full && !early)
            break;
        if (early)
            pthread_cond_clockwait(
                &camera->changed, &camera->lock, CLOCK_MONOTONIC,
                &(struct timespec){(time_t)(due / 1000), (long)(due % 1000) * 1000000});
        else
            pthread_cond_wait(&camera->changed, &camera->lock);
    }
    slot item = take(camera, &camera->arrived);
    pthread_mutex_unlock(&camera->lock);
    return item;
}

static void *keep_decoding(void *user)
{
    for (dp_camera *camera = user;;) {
        slot item = await_arrival(camera);
        int64_t start = now_ms(CLOCK_MONOTONIC);
        if (item.frame.number)
            item.status =
                dp_stream_decode(&camera->stream, item.encoded, &item.frame.photo, &item.error);
        camera->decoding_ms = now_ms(CLOCK_MONOTONIC) - start;
        if (!put(camera, &camera->decoded, item))
            return NULL;
    }
}

dp_status dp_camera_open(int file, bool latest, dp_camera **out, dp_error *err)
{
    dp_camera *camera = *out = malloc(sizeof *camera);
    if (!camera)
        return dp_out_of_memory(err);
    *camera = (dp_camera){file,
                          eventfd(0, EFD_CLOEXEC),
                          .latest = latest,
                          .stream = {read_some, .user = camera},
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    void *(*const jobs[])(void *) = {keep_reading, keep_decoding};
    pthread_attr_t small;
    int failure = camera->alarm < 0 ? errno : 0;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    for (int i = 0; i < 2 && !failure; i++)
        camera->thread_count +=
            !(failure = pthread_create(&camera->threads[i], &small, jobs[i], camera));
    pthread_attr_destroy(&small);
    if (!failure)
        return DP_OK;
    dp_camera_close(camera);
    *out = NULL;
    return dp_fail(err, DP_NO_MEMORY, "cannot start reading frames: %s", strerror(failure));
}

dp_status dp_camera_next(dp_camera *camera, dp_frame *out, dp_error *err)
{
    pthread_mutex_lock(&camera->lock);
    camera->work_ms = camera->given ? now_ms(CLOCK_MONOTONIC) - camera->given_ms : 0;
    camera->awaited = true;
    pthread_cond_broadcast(&camera->changed);
    while (!camera->decoded.full && !camera->stopping)
        pthread_cond_wait(&camera->changed, &camera->lock);
    slot item = camera->stopping ? (slot){0} : take(camera, &camera->decoded);
    camera->awaited = false;
    camera->given_ms = now_ms(CLOCK_MONOTONIC);
    pthread_mutex_unlock(&camera->lock);

    if (item.frame.number)
        item.frame.dropped = item.frame.number - ++camera->given;
    else
        dp_camera_stop(camera);
    *out = item.frame;
    free(item.encoded.bytes);
    return item.status == DP_OK ? DP_OK : dp_fail(err, item.status, "%s", item.error.message);
}

/* The reader wakes, and the mark of the end that it sends on wakes the rest. */
void dp_camera_stop(dp_camera *camera)
{
    int saved = errno;
    camera->stopping = true;
    eventfd_write(camera->alarm, 1);
    errno = saved;
}

void dp_camera_close(dp_camera *camera)
{
    if (!camera)
        return;
    dp_camera_stop(camera);
    pthread_mutex_lock(&camera->lock);
    camera->stopped = true;
    pthread_cond_broadcast(&camera->changed);
    pthread_mutex_unlock(&camera->lock);
    for (int i = 0; i < camera->thread_count; i++)
        pthread_join(camera->threads[i], NULL);
    empty(&camera->arrived);
    empty(&camera->decoded);
    dp_stream_close(&camera->stream);
    if (camera->alarm >= 0)
        close(camera->alarm);
    free(camera);
}
