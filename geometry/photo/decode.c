/* From a path, or bytes in memory, to the reader of that kind of file. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "geometry/photo/container.h"
#include "geometry/photo/readers.h"

static dp_status read_open_file(FILE *file, uint64_t size, dp_photo_reading *out, dp_error *err)
{
    dp_container kind;
    DP_TRY(dp_container_recognise(file, &kind, err));
    if (size > DP_IMAGE_MAX_BYTES)
        return dp_fail(err, DP_BAD_FILE, "the file is past the limit of %d MiB for a photo",
                       DP_IMAGE_MAX_BYTES >> 20);
    out->exif.orientation = DP_UPRIGHT;
    dp_status status = (kind == DP_JPEG_FILE ? dp_read_jpeg : dp_read_png)(file, out, err);
    if (status != DP_OK && out->photo)
        dp_image_free(out->photo);
    if (status != DP_OK && out->depths)
        dp_depth_map_free(out->depths);
    return status;
}

static dp_status read_path(const char *path, dp_photo_reading *out, dp_error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not hang us */
    if (descriptor < 0)
        return dp_fail(err, DP_BAD_FILE, "%s: %s", path, strerror(errno));
    struct stat facts;
    FILE *file = NULL;
    dp_status status;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode))
        status = dp_fail(err, DP_BAD_FILE, "not an ordinary file");
    else if ((file = fdopen(descriptor, "rb")))
        status = read_open_file(file, (uint64_t)facts.st_size, out, err);
    else
        status = dp_out_of_memory(err);
    (void)(file ? fclose(file) : close(descriptor));
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}

dp_status dp_image_load(const char *path, dp_image *out, dp_error *err)
{
    *out = (dp_image){0};
    return read_path(path, &(dp_photo_reading){.photo = out}, err);
}

dp_status dp_image_decode(const void *bytes, size_t size, dp_image *out, dp_error *err)
{
    *out = (dp_image){0};
    FILE *file = fmemopen(size ? (void *)bytes : "", size, "rb");
    if (!file)
        return dp_out_of_memory(err);
    dp_status status = read_open_file(file, size, &(dp_photo_reading){.photo = out}, err);
    (void)fclose(file);
    return status;
}

dp_status dp_image_peek(const char *path, int *width, int *height, dp_error *err)
{
    dp_photo_reading header = {0};
    DP_TRY(read_path(path, &header, err));
    *width = header.width;
    *height = header.height;
    return DP_OK;
}

dp_status dp_depth_map_load_png(const char *path, dp_depth_map *out, dp_error *err)
{
    *out = (dp_depth_map){0};
    dp_photo_reading reading = {.depths = out};
    DP_TRY(read_path(path, &reading, err));
    if (!reading.holds_depths)
        return dp_fail(err, DP_BAD_FILE,
                       "%s: it is a picture, not depths; save them as a 16-bit grey PNG or as .npy",
                       path);
    return DP_OK;
}

/* As far as it can be read. */
static dp_photo_reading header_of(const char *path)
{
    dp_photo_reading header = {0};
    (void)read_path(path, &header, NULL);
    return header;
}

bool dp_is_depth_png(const char *path)
{
    return header_of(path).holds_depths;
}

dp_exif_text dp_exif_time(const char *path)
{
    return header_of(path).exif.time;
}
