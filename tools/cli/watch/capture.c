#include "tools/cli/watch/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "engine/probes/limits.h"

enum { LIMIT_MIB = 128, GRACE_MS = 2000, GLANCE_MS = 50 };

typedef struct {
    pid_t process; /* it leads a group of its own, which Ctrl-C does not reach */
    int pipe;      /* -1 after its end */
    char *bytes;
    size_t size, room;
} capture;

static int spawn(char *const *command, int output, pid_t *out)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t settings;
    sigset_t all;
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&settings);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigdefault(&settings, &all);
    bool ready = !posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) &&
                 !posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int error = ready ? posix_spawnp(out, command[0], &files, &settings, command, environ) : ENOMEM;
    posix_spawnattr_destroy(&settings);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* It is not reaped yet, so its group's number cannot pass to another. */
static bool has_ended(const capture *run)
{
    siginfo_t news = {0};
    return waitid(P_PID, (id_t)run->process, &news, WEXITED | WNOHANG | WNOWAIT) || news.si_pid;
}

static dp_status read_more(capture *run, dp_error *err)
{
    if (run->size >= (size_t)LIMIT_MIB << 20)
        return dp_fail(err, DP_BAD_FILE, "it printed more than %d MiB", LIMIT_MIB);
    if (run->size == run->room) {
        run->room = run->room ? 2 * run->room : 1 << 16;
        char *bytes = realloc(run->bytes, run->room);
        if (!bytes)
            return dp_out_of_memory(err);
        run->bytes = bytes;
    }
    ssize_t count = read(run->pipe, run->bytes + run->size, run->room - run->size);
    if (count > 0) {
        run->size += (size_t)count;
    } else if (count == 0 || errno != EINTR) {
        close(run->pipe);
        run->pipe = -1;
    }
    return DP_OK;
}

/* The program's end is what counts: a server that it has started may hold the pipe for ever. */
static dp_status collect(capture *run, double seconds, const volatile sig_atomic_t *stops,
                         dp_error *err)
{
    for (double deadline = dp_now_ms() + 1000 * seconds;;) {
        bool ended = has_ended(run);
        struct pollfd output = {run->pipe, POLLIN, 0};
        int ready = poll(&output, 1, ended ? 0 : run->pipe < 0 ? 1 : GLANCE_MS);
        if (ready > 0)
            DP_TRY(read_more(run, err));
        else if (ready == 0 && ended)
            return DP_OK;
        if (*stops > 1)
            return dp_fail(err, DP_BAD_FILE, "it was ended at a second signal");
        if (!ended && dp_now_ms() > deadline)
            return dp_fail(err, DP_BAD_FILE, "it did not finish within %g s, and was ended",
                           seconds);
    }
}

/* It is asked first, so that it can stop its motors. */
static void end_group(const capture *run)
{
    kill(-run->process, SIGTERM);
    for (double deadline = dp_now_ms() + GRACE_MS; !has_ended(run) && dp_now_ms() < deadline;)
        poll(NULL, 0, 5);
    kill(-run->process, SIGKILL);
}

static dp_status judge_end(int how, dp_error *err)
{
    if (WIFSIGNALED(how))
        return dp_fail(err, DP_BAD_FILE, "it died: %s", strsignal(WTERMSIG(how)));
    return WEXITSTATUS(how)
               ? dp_fail(err, DP_BAD_FILE, "it failed with status %d", WEXITSTATUS(how))
               : DP_OK;
}

dp_status cli_capture(char *const *command, double seconds, const volatile sig_atomic_t *stops,
                      dp_image *out, dp_error *err)
{
    *out = (dp_image){0};
    int ends[2], how = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return dp_fail(err, DP_BAD_FILE, "%s: no pipe for it: %s", command[0], strerror(errno));
    capture run = {.pipe = ends[0]};
    int error = spawn(command, ends[1], &run.process);
    close(ends[1]);
    dp_status status = error ? dp_fail(err, DP_BAD_ARGUMENT, "cannot run it: %s", strerror(error))
                             : collect(&run, seconds, stops, err);
    if (!error && status != DP_OK)
        end_group(&run);
    if (!error)
        waitpid(run.process, &how, 0);
    if (run.pipe >= 0)
        close(run.pipe);
    if (status == DP_OK)
        status = judge_end(how, err);
    if (status == DP_OK && run.size == 0)
        status = dp_fail(err, DP_BAD_FILE, "it printed no photo");
    else if (status == DP_OK && dp_image_decode(run.bytes, run.size, out, err) != DP_OK)
        status = dp_fail_in(err, DP_BAD_FILE, "what it printed");
    free(run.bytes);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", command[0]);
}
