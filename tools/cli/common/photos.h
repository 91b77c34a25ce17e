/* The photos that a command line names. */
#ifndef DP_CLI_PHOTOS_H
#define DP_CLI_PHOTOS_H

#include <stdbool.h>

#include "geometry/image.h"

#define OVERLAY_ENDING ".overlay.jpg"

typedef struct {
    char **paths;
    int count, room;
} cli_photos;

/* Files stay as they are; a folder gives its pictures at any depth, in order of name, without
 * hidden files and our own overlays. Free the list even after a failure. */
dp_status cli_list_photos(char **arguments, int count, cli_photos *out, dp_error *err);

bool cli_is_photo(const char *name);

/* Adds one file, or those of a folder that are `wanted`, in the same way. */
dp_status cli_list_files(const char *path, bool (*wanted)(const char *name), cli_photos *list,
                         dp_error *err);
void cli_photos_free(cli_photos *photos);

/* How much of each path is the folder that they are all in, with its last slash. */
size_t cli_shared_folder(const char *const *paths, int count);

/* The commonest size among a sample of them, and of two such the larger. It has no pixels, and is
 * zero if none can be read. */
dp_image cli_usual_size(const cli_photos *photos);

/* Refuses an output that is one of the photos. */
dp_status cli_spare_photos(const char *output, const cli_photos *photos, dp_error *err);

/* Decodes a file or, for "-", the first frame on standard input, which may be any camera stream. */
dp_status cli_load_photo(const char *path, dp_image *out, dp_error *err);

#endif
