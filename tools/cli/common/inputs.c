#include "tools/cli/common/inputs.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "tools/cli/common/output.h"

typedef struct {
    dev_t device;
    ino_t inode;
    char name[];
} input;

static void *inputs; /* a tree of them */

static int by_identity(const void *first, const void *second)
{
    const input *a = first, *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

dp_status cli_protect(const char *path, dp_error *err)
{
    struct stat facts;
    if (!path || (cli_is_pipe(path) ? fstat(STDIN_FILENO, &facts) : stat(path, &facts)) != 0 ||
        !S_ISREG(facts.st_mode))
        return DP_OK;
    size_t size = strlen(path) + 1;
    input *file = malloc(sizeof *file + size);
    if (!file)
        return dp_out_of_memory(err);
    *file = (input){facts.st_dev, facts.st_ino};
    memcpy(file->name, path, size);
    input **kept = tsearch(file, &inputs, by_identity);
    if (!kept || *kept != file)
        free(file);
    return kept ? DP_OK : dp_out_of_memory(err);
}

dp_status cli_protect_all(char *const *paths, int count, dp_error *err)
{
    for (int i = 0; i < count; i++)
        DP_TRY(cli_protect(paths[i], err));
    return DP_OK;
}

dp_status cli_check_unprotected(const char *path, dp_error *err)
{
    struct stat facts;
    if (!path || cli_is_pipe(path) || stat(path, &facts) != 0)
        return DP_OK;
    input **found = tfind(&(input){facts.st_dev, facts.st_ino}, &inputs, by_identity);
    if (found)
        return dp_fail(err, DP_BAD_ARGUMENT, "%s: this output would replace the input %s", path,
                       (*found)->name);
    return DP_OK;
}
