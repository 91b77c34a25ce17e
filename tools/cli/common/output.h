/* Writing results so that a failed run never harms an existing file. */
#ifndef DP_CLI_OUTPUT_H
#define DP_CLI_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "engine/base/status.h"

typedef struct {
    FILE *stream;
    const char *name;
    char *target, *partial; /* NULL when writing straight to a stream or device */
} cli_output;

/* Protects the input, as in inputs.h, and refuses an output that is protected. Either may be NULL.
 */
dp_status cli_output_spare(const char *path, const char *input, dp_error *err);

/* Opens PATH.partial, or standard output for NULL and "-". Neither file may be protected. */
dp_status cli_output_open(const char *path, cli_output *out, dp_error *err);

/* Opens the output's companion with that ending, to read and write, as its `partial`. Gives no
 * stream if the output is no file. */
dp_status cli_output_open_beside(const char *path, const char *ending, cli_output *out,
                                 dp_error *err);

/* Drops all but a file's first `size` bytes, and writes on from there. */
dp_status cli_output_cut(cli_output *out, off_t size, dp_error *err);

/* Opens PATH itself, to add to it. It must be new, and gets the header, or start with that. */
dp_status cli_output_append(const char *path, const char *header, cli_output *out, dp_error *err);

/* Writes the text at once, past the stream's buffer. A file takes all of it or none. */
dp_status cli_output_put(cli_output *out, const char *text, dp_error *err);

/* Whether a file of the output's name exists, with other bytes than have been written. */
bool cli_output_would_alter(cli_output *out);

/* Closes the stream and, if every write succeeded, gives the file its name. */
dp_status cli_output_commit(cli_output *out, dp_error *err);

/* Commits if `status`, that of the writing, is DP_OK; else discards. */
dp_status cli_output_finish(cli_output *out, dp_status status, dp_error *err);

/* From now on, nothing renames or removes what was written. */
void cli_output_leave(cli_output *out);

/* Closes and removes what was written; does nothing after a commit or a failed open. */
void cli_output_discard(cli_output *out);

/* Whether `path` is "-". */
bool cli_is_pipe(const char *path);

/* The part after the last slash, or "stdin". */
const char *cli_file_name(const char *path);

/* Whether `path` ends in `extension`, in any letter case. */
bool cli_has_extension(const char *path, const char *extension);

#endif
