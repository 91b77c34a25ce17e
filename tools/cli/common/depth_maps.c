#include "tools/cli/common/depth_maps.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/fail.h"
#include "regress/text.h"
#include "tools/cli/common/output.h"

typedef struct named_map {
    char *key; /* of its path within the folder */
    const char *path;
    const char *photo, *rival; /* the first two photos that it fits */
} named_map;

typedef struct {
    char text[PATH_MAX];
} key;

/* "Day1/Shrimp-7_Depth.png" becomes "day1/shrimp_7". */
static key key_of(const char *path)
{
    static const char *const STREAMS[] = {"color", "colour", "rgb", "depth", NULL};
    const char *name = basename(path), *end = strrchr(name, '.');
    key made = {0};
    size_t length = 0;
    for (; path < name && length < PATH_MAX - NAME_MAX - 1; path++)
        made.text[length++] = dp_name_letter(*path);
    size_t start = length;
    for (size_t run; end && name < end && length < PATH_MAX - 1; name += run) {
        for (run = 0; name + run < end && isalpha((unsigned char)name[run]);)
            run++;
        char word[NAME_MAX + 1];
        snprintf(word, sizeof word, "%.*s", (int)(run += !run), name);
        if (!strchr("_-. ", *word) && !dp_name_among(word, STREAMS))
            for (const char *letter = word; *letter && length < PATH_MAX - 1; letter++)
                made.text[length++] = dp_name_letter(*letter);
        else if (length > start && made.text[length - 1] != '_')
            made.text[length++] = '_';
    }
    made.text[length - (length > start && made.text[length - 1] == '_')] = '\0';
    return made;
}

static int by_key(const void *first, const void *second)
{
    const named_map *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order || !a->path ? order : strcmp(a->path, b->path);
}

/* The map that shares the most folders with the photo. */
static named_map *find(const cli_depth_maps *maps, const char *photo)
{
    key whole = key_of(photo);
    named_map *found = NULL;
    for (char *tail = whole.text; tail && !found;
         tail = (tail = strchr(tail, '/')) ? tail + 1 : NULL)
        found = bsearch(&(named_map){.key = tail}, maps->sorted, (size_t)maps->files.count,
                        sizeof *found, by_key);
    while (found && found > maps->sorted && strcmp(found[-1].key, found->key) == 0)
        found--;
    return found;
}

static bool may_be_map(const char *name)
{
    return cli_has_extension(name, ".npy") || cli_has_extension(name, ".png");
}

static bool holds_depths(const char *path)
{
    return cli_has_extension(path, ".npy") || dp_is_depth_png(path);
}

static bool lies_in(const char *path, const char *real_folder)
{
    char real[PATH_MAX];
    size_t length = strlen(real_folder);
    return realpath(path, real) && strncmp(real, real_folder, length) == 0 && real[length] == '/';
}

static void sift(cli_photos *list, int *kept, int index, bool keep)
{
    if (keep)
        list->paths[(*kept)++] = list->paths[index];
    else
        free(list->paths[index]);
}

/* Where photos and maps share a folder, each PNG is on both lists. */
static void tell_apart(const char *folder, cli_photos *photos, cli_photos *maps)
{
    char real[PATH_MAX];
    if (!realpath(folder, real))
        return;
    bool mixed = false;
    int kept = 0;
    for (int i = 0; i < photos->count; i++) {
        bool inside = lies_in(photos->paths[i], real);
        mixed |= inside;
        sift(photos, &kept, i, !inside || !holds_depths(photos->paths[i]));
    }
    photos->count = kept;
    kept = 0;
    for (int i = 0; i < maps->count; i++)
        sift(maps, &kept, i, !mixed || holds_depths(maps->paths[i]));
    maps->count = kept;
}

static dp_status sort_maps(cli_depth_maps *maps, const cli_photos *photos, dp_error *err)
{
    if (!(maps->sorted = calloc((size_t)maps->files.count + 1, sizeof *maps->sorted)))
        return dp_out_of_memory(err);
    for (int i = 0; i < maps->files.count; i++) {
        const char *path = maps->files.paths[i], *within = path + strlen(maps->place);
        maps->sorted[i] = (named_map){strdup(key_of(within + (*within == '/')).text), .path = path};
        if (!maps->sorted[i].key)
            return dp_out_of_memory(err);
    }
    qsort(maps->sorted, (size_t)maps->files.count, sizeof *maps->sorted, by_key);
    for (int i = 0; i < photos->count; i++) {
        named_map *map = find(maps, photos->paths[i]);
        if (map && !map->photo)
            map->photo = photos->paths[i];
        else if (map && strcmp(key_of(map->photo).text, key_of(photos->paths[i]).text) != 0)
            map->rival = photos->paths[i];
    }
    return DP_OK;
}

dp_status cli_depth_maps_list(const char *place, cli_photos *photos, cli_depth_maps *out,
                              dp_error *err)
{
    *out = (cli_depth_maps){.place = place};
    struct stat facts;
    if (stat(place, &facts) != 0)
        return dp_fail(err, DP_BAD_ARGUMENT, "%s: %m", place);
    if (!S_ISDIR(facts.st_mode) && photos->count > 1)
        return dp_fail(err, DP_BAD_ARGUMENT, "%s goes with one photo, not %d; name a folder", place,
                       photos->count);
    DP_TRY(cli_list_files(place, may_be_map, &out->files, err));
    if (!S_ISDIR(facts.st_mode))
        return DP_OK;
    tell_apart(place, photos, &out->files);
    if (!photos->count)
        return dp_fail(err, DP_BAD_ARGUMENT, "there are only depth maps, and no photos");
    return sort_maps(out, photos, err);
}

void cli_depth_maps_free(cli_depth_maps *maps)
{
    for (int i = 0; maps->sorted && i < maps->files.count; i++)
        free(maps->sorted[i].key);
    free(maps->sorted);
    cli_photos_free(&maps->files);
}

static dp_status choose(const cli_depth_maps *maps, const char *photo, const char **path,
                        dp_error *err)
{
    const named_map *map = find(maps, photo);
    if (!map)
        return dp_fail(err, DP_BAD_DATA, "%s has no depth map of its name, as .npy or .png",
                       maps->place);
    if (map[1].key && strcmp(map[1].key, map->key) == 0)
        return dp_fail(err, DP_BAD_DATA, "it has two depth maps, %s and %s", map->path,
                       map[1].path);
    if (map->rival)
        return dp_fail(err, DP_BAD_DATA,
                       "%s fits both %s and %s; put the maps in folders like theirs", map->path,
                       map->photo, map->rival);
    *path = map->path;
    return DP_OK;
}

dp_status cli_depth_map_for(const cli_depth_maps *maps, const char *photo_path,
                            const dp_image *photo, dp_depth_map *out, dp_error *err)
{
    *out = (dp_depth_map){0};
    const char *path = maps->place;
    if (maps->sorted)
        DP_TRY(choose(maps, photo_path, &path, err));
    DP_TRY(dp_depth_map_load(path, out, err));
    dp_status status = dp_depth_map_suits(out, photo, err);
    if (status == DP_OK)
        return DP_OK;
    dp_depth_map_free(out);
    return dp_fail_in(err, status, "%s", path);
}

const char *cli_depth_map_path(const cli_depth_maps *maps, const char *photo_path)
{
    const char *path = maps->place;
    return !maps->sorted || choose(maps, photo_path, &path, NULL) == DP_OK ? path : NULL;
}
