#include "tools/cli/common/photos.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/frames/camera.h"
#include "tools/cli/common/output.h"

/* Formats that we cannot decode are listed too, so that they get a row and not silence. */
static const char *const PICTURES[] = {
    ".jpg",  ".jpeg", ".jpe", ".jfif", ".mpo",  ".png", ".heic", ".heif", ".hif", ".avif",
    ".webp", ".jxl",  ".jp2", ".tif",  ".tiff", ".bmp", ".gif",  ".dng",  ".cr2", ".cr3",
    ".nef",  ".nrw",  ".arw", ".orf",  ".raf",  ".rw2", ".pef",  ".srw",
};

bool cli_is_photo(const char *name)
{
    size_t length = strlen(name), ending = strlen(OVERLAY_ENDING);
    if (length >= ending && strcmp(name + length - ending, OVERLAY_ENDING) == 0)
        return false;
    for (int i = 0; i < DP_COUNT(PICTURES); i++)
        if (cli_has_extension(name, PICTURES[i]))
            return true;
    return false;
}

static dp_status add(cli_photos *photos, const char *path, dp_error *err)
{
    if (photos->count == photos->room) {
        int room = photos->room * 2 + 16;
        char **paths = reallocarray(photos->paths, (size_t)room, sizeof *paths);
        if (!paths)
            return dp_out_of_memory(err);
        photos->paths = paths;
        photos->room = room;
    }
    if (!(photos->paths[photos->count] = strdup(path)))
        return dp_out_of_memory(err);
    photos->count++;
    return DP_OK;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

typedef struct folder {
    const struct folder *parent;
    const char *path;
    struct stat facts;
} folder;

static bool is_its_own_ancestor(const folder *here)
{
    for (const folder *above = here->parent; above; above = above->parent)
        if (above->facts.st_dev == here->facts.st_dev && above->facts.st_ino == here->facts.st_ino)
            return true;
    return false;
}

/* Not fts, which on 32-bit systems silently stops at an entry with a 64-bit inode or offset. */
static dp_status walk(const folder *here, bool (*wanted)(const char *), cli_photos *list,
                      dp_error *err)
{
    if (is_its_own_ancestor(here))
        return DP_OK;
    struct dirent **entries;
    int count = scandir(here->path, &entries, NULL, by_name);
    if (count < 0) /* it gets a row that says why it cannot be read */
        return add(list, here->path, err);
    const char *slash = strchr(here->path, '\0')[-1] == '/' ? "" : "/";
    dp_status status = DP_OK;
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        char *path;
        if (status != DP_OK || name[0] == '.')
            continue;
        if (asprintf(&path, "%s%s%s", here->path, slash, name) < 0) {
            status = dp_out_of_memory(err);
            continue;
        }
        folder inner = {here, .path = path};
        if (stat(path, &inner.facts) == 0 && S_ISDIR(inner.facts.st_mode))
            status = walk(&inner, wanted, list, err);
        else if (wanted(name))
            status = add(list, path, err);
        free(path);
    }
    free(entries);
    return status;
}

dp_status cli_list_files(const char *path, bool (*wanted)(const char *name), cli_photos *list,
                         dp_error *err)
{
    folder top = {.path = path};
    if (stat(path, &top.facts) != 0 || !S_ISDIR(top.facts.st_mode))
        return add(list, path, err);
    return walk(&top, wanted, list, err);
}

dp_status cli_list_photos(char **arguments, int count, cli_photos *out, dp_error *err)
{
    *out = (cli_photos){0};
    for (int i = 0; i < count; i++) {
        int before = out->count;
        DP_TRY(cli_list_files(arguments[i], cli_is_photo, out, err));
        if (out->count == before)
            return dp_fail(err, DP_BAD_ARGUMENT, "%s: there are no photos in this folder",
                           arguments[i]);
    }
    return DP_OK;
}

void cli_photos_free(cli_photos *photos)
{
    for (int i = 0; i < photos->count; i++)
        free(photos->paths[i]);
    free(photos->paths);
    *photos = (cli_photos){0};
}

size_t cli_shared_folder(const char *const *paths, int count)
{
    size_t shared = count ? strlen(paths[0]) : 0;
    for (int i = 0; i < count; i++) {
        size_t most = shared;
        shared = 0;
        for (size_t at = 0; at < most && paths[i][at] == paths[0][at]; at++)
            shared = paths[i][at] == '/' ? at + 1 : shared;
    }
    return shared;
}

dp_image cli_usual_size(const cli_photos *photos)
{
    enum { SAMPLE = 64 };
    dp_image sizes[SAMPLE], usual = {0};
    int count = dp_min(photos->count, SAMPLE), most = 0;
    for (int i = 0; i < count; i++) {
        int width, height, alike = 0;
        if (dp_image_peek(photos->paths[(int64_t)i * photos->count / count], &width, &height, NULL))
            width = height = 0;
        sizes[i] = (dp_image){.width = dp_max(width, height), .height = dp_min(width, height)};
        for (int k = 0; k <= i && width; k++)
            alike += sizes[k].width == sizes[i].width && sizes[k].height == sizes[i].height;
        if (alike > most || (alike == most && sizes[i].width > usual.width)) {
            most = alike;
            usual = sizes[i];
        }
    }
    return usual;
}

dp_status cli_spare_photos(const char *output, const cli_photos *photos, dp_error *err)
{
    for (int i = 0; i < photos->count; i++)
        DP_TRY(cli_output_spare(output, photos->paths[i], err));
    return DP_OK;
}

dp_status cli_load_photo(const char *path, dp_image *out, dp_error *err)
{
    *out = (dp_image){0};
    if (!cli_is_pipe(path))
        return dp_image_load(path, out, err);
    dp_camera *camera;
    dp_frame first = {0};
    dp_status status = dp_camera_open(STDIN_FILENO, false, &camera, err);
    if (status == DP_OK)
        status = dp_camera_next(camera, &first, err);
    dp_camera_close(camera);
    if (status == DP_OK && !first.number)
        status = dp_fail(err, DP_BAD_FILE, "it ended before the first frame");
    *out = first.photo;
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "standard input");
}
