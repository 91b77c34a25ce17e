#include "tools/cli/common/overlays.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "tools/cli/common/output.h"

enum { LONGEST_STEM = 200 }; /* leaves room for our endings in a file name */

dp_status cli_make_overlay_folder(const char *folder, dp_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            break;
    }
    if (!*folder || access(path, W_OK | X_OK) != 0)
        return dp_fail(err, DP_BAD_FILE, "%s: cannot write overlays there: %s", folder,
                       strerror(*folder ? errno : ENOENT));
    return DP_OK;
}

/* A long one keeps its end, and none is hidden. */
static void stem_of(const char *photo, size_t shared, char stem[LONGEST_STEM + 1])
{
    const char *name = cli_file_name(photo), *dot = strrchr(name, '.');
    const char *start = cli_is_pipe(photo) ? name : photo + shared;
    const char *end = dot ? dot : strchr(name, '\0');
    while (start < end && (end - start > LONGEST_STEM || strchr("./", *start) ||
                           (*start & 0xc0) == 0x80)) /* amid a letter */
        start++;
    for (; start < end; start++)
        *stem++ = *start == '/' ? '-' : *start;
    *stem = '\0';
}

/* `taken` holds each name in use, with the last number that was tried for it. */
static int add_name(const char *folder, const char *stem, json_t *taken, json_t *paths)
{
    char plain[NAME_MAX], unique[NAME_MAX], path[PATH_MAX];
    snprintf(plain, sizeof plain, "%s" OVERLAY_ENDING, stem);
    int number = (int)json_integer_value(json_object_get(taken, plain));
    for (memcpy(unique, plain, sizeof unique); json_object_get(taken, unique);)
        snprintf(unique, sizeof unique, "%s-%d" OVERLAY_ENDING, stem, ++number);
    snprintf(path, sizeof path, "%s/%s", folder, unique);
    return json_object_set_new_nocheck(taken, unique, json_integer(1)) ||
           json_object_set_new_nocheck(taken, plain, json_integer(dp_max(number, 1))) ||
           json_array_append_new(paths, json_string_nocheck(path));
}

dp_status cli_overlays_open(const char *folder, const cli_photos *photos, cli_overlays *out,
                            dp_error *err)
{
    *out = (cli_overlays){json_array()};
    DP_TRY(cli_make_overlay_folder(folder, err));
    json_t *taken = json_object();
    int failed = 0;
    for (int i = 0; i < photos->count; i++) /* so that no overlay lands on a photo */
        failed |=
            json_object_set_new_nocheck(taken, cli_file_name(photos->paths[i]), json_integer(1));
    size_t shared = cli_shared_folder((const char *const *)photos->paths, photos->count);
    for (int i = 0; i < photos->count; i++) {
        char stem[LONGEST_STEM + 1];
        stem_of(photos->paths[i], shared, stem);
        failed |= add_name(folder, stem, taken, out->paths);
    }
    json_decref(taken);
    return failed ? dp_out_of_memory(err) : DP_OK;
}

void cli_overlays_free(cli_overlays *overlays)
{
    json_decref(overlays->paths);
}

const char *cli_overlay_path(const cli_overlays *overlays, int index)
{
    return json_string_value(json_array_get(overlays->paths, (size_t)index));
}

dp_status cli_overlay_save(const cli_overlays *overlays, int index, dp_frame *frame,
                           const dp_animals *animals, const dp_row_layout *layout, dp_error *err)
{
    const char *path = cli_overlay_path(overlays, index);
    char numbered[PATH_MAX];
    if (frame->number) {
        snprintf(numbered, sizeof numbered, "%.*s-%" PRId64 "-%06" PRId64 OVERLAY_ENDING,
                 (int)(strlen(path) - strlen(OVERLAY_ENDING)), path, frame->time_ms / 1000,
                 frame->number);
        path = numbered;
    }
    cli_output file;
    DP_TRY(cli_output_open(path, &file, err));
    dp_status status = dp_overlay_write(&frame->photo, animals, layout, file.stream, err);
    return cli_output_finish(&file, status, err);
}
