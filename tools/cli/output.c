#include "tools/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/fail.h"

bool cli_has_extension(const char *path, const char *extension)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, extension) == 0;
}

dp_status cli_output_spare(const char *path, const char *input, dp_error *err)
{
    struct stat written, read;
    if (path && input && stat(path, &written) == 0 && stat(input, &read) == 0 &&
        S_ISREG(written.st_mode) && written.st_dev == read.st_dev && written.st_ino == read.st_ino)
        return dp_fail(err, DP_BAD_ARGUMENT, "%s: this output would replace the input %s", path,
                       input);
    return DP_OK;
}

/* The lock keeps two runs with one output from mixing their rows. */
static FILE *open_partial(const char *path, const struct stat *replaced)
{
    int file = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return NULL;
    bool taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    FILE *stream = !taken && ftruncate(file, 0) == 0 ? fdopen(file, "w") : NULL;
    if (!stream)
        close(file);
    else if (replaced)
        fchmod(file, replaced->st_mode & 0777); /* a private result stays private */
    return stream;
}

dp_status cli_output_open(const char *path, cli_output *out, dp_error *err)
{
    *out = (cli_output){.stream = stdout, .name = "standard output"};
    if (!path || strcmp(path, "-") == 0)
        return DP_OK;
    *out = (cli_output){.name = path};
    struct stat found;
    bool exists = stat(path, &found) == 0;
    if (exists && !S_ISREG(found.st_mode)) {
        out->stream = fopen(path, "w");
    } else {
        out->target = exists ? realpath(path, NULL) : strdup(path); /* a link stays a link */
        if (out->target && asprintf(&out->partial, "%s.partial", out->target) >= 0)
            out->stream = open_partial(out->partial, exists ? &found : NULL);
        else
            out->partial = NULL;
    }
    if (out->stream)
        return DP_OK;
    dp_error_set(err, "%s: cannot write: %s", path,
                 errno == EWOULDBLOCK ? "another run is writing it" : strerror(errno));
    cli_output_discard(out);
    return DP_BAD_FILE;
}

dp_status cli_output_commit(cli_output *out, dp_error *err)
{
    bool written = fflush(out->stream) == 0 && !ferror(out->stream);
    if (written && out->partial)
        written = fsync(fileno(out->stream)) == 0 && rename(out->partial, out->target) == 0;
    if (written) {
        free(out->partial);
        out->partial = NULL;
    } else {
        dp_error_set(err, "%s: cannot write: %s", out->name, strerror(errno));
    }
    cli_output_discard(out);
    return written ? DP_OK : DP_BAD_FILE;
}

void cli_output_discard(cli_output *out)
{
    if (out->stream && out->partial)
        unlink(out->partial);
    if (out->stream && out->stream != stdout)
        fclose(out->stream);
    free(out->partial);
    free(out->target);
    *out = (cli_output){0};
}
