#include "tools/cli/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "tools/cli/common/inputs.h"

bool cli_is_pipe(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *cli_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return cli_is_pipe(path) ? "stdin" : slash ? slash + 1 : path;
}

bool cli_has_extension(const char *path, const char *extension)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, extension) == 0;
}

dp_status cli_output_spare(const char *path, const char *input, dp_error *err)
{
    DP_TRY(cli_protect(input, err));
    return cli_check_unprotected(path, err);
}

static dp_status cannot_write(const cli_output *out, dp_error *err)
{
    return dp_fail(err, DP_BAD_FILE, "%s: cannot write: %s", out->name,
                   errno == EWOULDBLOCK ? "another run or option is writing it" : strerror(errno));
}

/* Keeps two runs with one output from mixing their rows. */
static bool lock(int file)
{
    return flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* Whether it is an ordinary file, or would be a new one. */
static bool is_file(const char *path, struct stat *found)
{
    *found = (struct stat){0};
    return path && !cli_is_pipe(path) && (stat(path, found) != 0 || S_ISREG(found->st_mode));
}

static dp_status open_companion(cli_output *out, const char *ending, const struct stat *replaced,
                                dp_error *err)
{
    bool exists = replaced->st_mode;
    out->target = exists ? realpath(out->name, NULL) : strdup(out->name); /* a link stays a link */
    if (!out->target || asprintf(&out->partial, "%s%s", out->target, ending) < 0) {
        out->partial = NULL;
        return cannot_write(out, err);
    }
    DP_TRY(cli_check_unprotected(out->name, err));
    DP_TRY(cli_check_unprotected(out->partial, err));
    int file = open(out->partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    out->stream = file >= 0 && lock(file) ? fdopen(file, "r+") : NULL;
    dp_status status = out->stream ? DP_OK : cannot_write(out, err);
    if (out->stream && exists)
        fchmod(file, (replaced->st_mode & 0777) | S_IWUSR); /* a private result stays private */
    if (!out->stream && file >= 0)
        close(file);
    return status;
}

dp_status cli_output_open_beside(const char *path, const char *ending, cli_output *out,
                                 dp_error *err)
{
    *out = (cli_output){.name = path};
    struct stat found;
    dp_status status = is_file(path, &found) ? open_companion(out, ending, &found, err) : DP_OK;
    if (status != DP_OK)
        cli_output_discard(out);
    return status;
}

dp_status cli_output_cut(cli_output *out, off_t size, dp_error *err)
{
    int file = fileno(out->stream);
    bool cut = fflush(out->stream) == 0 && ftruncate(file, size) == 0 &&
               lseek(file, size, SEEK_SET) == size;
    return cut ? DP_OK : cannot_write(out, err);
}

dp_status cli_output_open(const char *path, cli_output *out, dp_error *err)
{
    *out = (cli_output){.stream = stdout, .name = "standard output"};
    if (!path || cli_is_pipe(path))
        return DP_OK;
    DP_TRY(cli_output_open_beside(path, ".partial", out, err));
    if (!out->stream)
        return (out->stream = fopen(path, "we")) ? DP_OK : cannot_write(out, err);
    dp_status status = cli_output_cut(out, 0, err);
    if (status != DP_OK)
        cli_output_discard(out);
    return status;
}

/* JSON Lines have no header, but start with a brace. */
static bool starts_with(FILE *file, const char *header)
{
    for (const char *next = *header ? header : "{"; *next; next++)
        if (getc(file) != (unsigned char)*next)
            return false;
    return true;
}

dp_status cli_output_append(const char *path, const char *header, cli_output *out, dp_error *err)
{
    struct stat found;
    if (!is_file(path, &found)) {
        DP_TRY(cli_output_open(path, out, err));
        return cli_output_put(out, header, err);
    }
    DP_TRY(cli_check_unprotected(path, err));
    *out = (cli_output){fopen(path, "a+e"), .name = path};
    if (!out->stream || !lock(fileno(out->stream)))
        return cannot_write(out, err);
    if (found.st_size == 0)
        return cli_output_put(out, header, err);
    if (!starts_with(out->stream, header))
        return dp_fail(err, DP_BAD_FILE,
                       "%s: rows cannot be added to it, as it has other columns; name a new file",
                       path);
    bool torn = fseek(out->stream, -1, SEEK_END) == 0 && getc(out->stream) != '\n';
    return cli_output_put(out, torn ? "\n" : "", err); /* as after a power cut */
}

dp_status cli_output_put(cli_output *out, const char *text, dp_error *err)
{
    int file = fileno(out->stream);
    size_t size = strlen(text), done = 0;
    for (ssize_t wrote = 0; done < size && (wrote = write(file, text + done, size - done)) > 0;)
        done += (size_t)wrote;
    if (done == size)
        return DP_OK;
    dp_status status = cannot_write(out, err);
    off_t start = done ? lseek(file, -(off_t)done, SEEK_CUR) : -1;
    if (start >= 0 && ftruncate(file, start) != 0)
        dp_error_prefix(err, "the last row is cut short");
    return status;
}

bool cli_output_would_alter(cli_output *out)
{
    FILE *there = out->target ? fopen(out->target, "re") : NULL;
    if (!there)
        return out->target && errno != ENOENT;
    bool same = fseek(out->stream, 0, SEEK_SET) == 0;
    for (int byte = 0; same && byte != EOF;)
        same = (byte = getc(there)) == getc(out->stream);
    fclose(there);
    return !same;
}

dp_status cli_output_commit(cli_output *out, dp_error *err)
{
    bool written = fflush(out->stream) == 0 && !ferror(out->stream);
    if (written && out->partial)
        written = fsync(fileno(out->stream)) == 0 && rename(out->partial, out->target) == 0;
    if (written)
        cli_output_leave(out);
    else
        cannot_write(out, err);
    cli_output_discard(out);
    return written ? DP_OK : DP_BAD_FILE;
}

dp_status cli_output_finish(cli_output *out, dp_status status, dp_error *err)
{
    if (status == DP_OK)
        return cli_output_commit(out, err);
    dp_error_prefix(err, "%s", out->name);
    cli_output_discard(out);
    return status;
}

void cli_output_leave(cli_output *out)
{
    free(out->partial);
    out->partial = NULL;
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
