#include "geometry/photo/container.h"

#include <errno.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/image.h"

dp_status dp_photo_unsupported(const char *format, dp_error *err)
{
    return dp_fail(err, DP_BAD_FILE, "%s is not supported; export it as an ordinary JPEG or a PNG",
                   format);
}

dp_status dp_photo_damaged(const char *how, dp_error *err)
{
    return dp_fail(err, DP_BAD_FILE, "the photo is damaged (%s)", how);
}

dp_status dp_photo_cut_short(FILE *file, dp_error *err)
{
    return dp_fail(err, DP_BAD_FILE, "%s",
                   ferror(file) ? strerror(errno)
                                : "the photo is cut short; copy it again from its source");
}

dp_status dp_container_check_size(uint32_t width, uint32_t height, dp_error *err)
{
    if (width == 0 || height == 0)
        return dp_photo_damaged("it has no pixels", err);
    if (width > DP_IMAGE_MAX_SIDE || height > DP_IMAGE_MAX_SIDE ||
        width * height > DP_IMAGE_MAX_PIXELS)
        return dp_fail(err, DP_BAD_FILE,
                       "%ux%u pixels is past the limit of %d megapixels and %d a side; "
                       "scale the photo down",
                       width, height, DP_IMAGE_MAX_PIXELS / 1000000, DP_IMAGE_MAX_SIDE);
    return DP_OK;
}

/* Other formats, so that the refusal can name them. The first match counts. */
static const struct {
    size_t offset, size;
    const char *magic, *name;
} OTHERS[] = {
    {4, 7, "ftypavi", "AVIF"},
    {4, 7, "ftypcrx", "camera RAW (CR3)"},
    {4, 6, "ftyphe", "HEIC"},
    {4, 7, "ftypmif", "HEIC"},
    {4, 7, "ftypmsf", "HEIC"},
    {4, 4, "ftyp", "video"},
    {0, 8, "FUJIFILM", "camera RAW (RAF)"},
    {0, 3, "IIR", "camera RAW (ORF)"},
    {0, 4, "IIU\0", "camera RAW (RW2)"},
    {0, 4, "II*\0", "TIFF or camera RAW"},
    {0, 4, "MM\0*", "TIFF or camera RAW"},
    {0, 4, "II+\0", "TIFF"},
    {0, 4, "MM\0+", "TIFF"},
    {8, 4, "WEBP", "WebP"},
    {0, 4, "GIF8", "GIF"},
    {0, 2, "BM", "BMP"},
    {0, 2, "\xff\x0a", "JPEG XL"},
    {4, 4, "JXL ", "JPEG XL"},
    {4, 4, "jP  ", "JPEG 2000"},
    {12, 4, "CgBI", "Apple's CgBI variant of PNG"},
    {0, 4, "%PDF", "PDF"},
};

dp_status dp_container_refuse_others(const uint8_t *bytes, size_t size, dp_error *err)
{
    for (int i = 0; i < DP_COUNT(OTHERS); i++)
        if (size >= OTHERS[i].offset + OTHERS[i].size &&
            !memcmp(bytes + OTHERS[i].offset, OTHERS[i].magic, OTHERS[i].size))
            return dp_photo_unsupported(OTHERS[i].name, err);
    return DP_OK;
}

dp_status dp_container_recognise(FILE *file, dp_container *out, dp_error *err)
{
    uint8_t start[16] = {0};
    size_t size = fread(start, 1, sizeof start, file);
    if (ferror(file) || fseek(file, 0, SEEK_SET) != 0)
        return dp_fail(err, DP_BAD_FILE, "%s", strerror(errno));
    if (size == 0)
        return dp_fail(err, DP_BAD_FILE, "the file is empty");
    *out = memcmp(start, "\xff\xd8", 2) == 0 ? DP_JPEG_FILE : DP_PNG_FILE;
    if (*out == DP_JPEG_FILE)
        return DP_OK;
    DP_TRY(dp_container_refuse_others(start, size, err));
    if (memcmp(start, "\x89PNG\r\n\x1a\n", 8) != 0)
        return dp_fail(err, DP_BAD_FILE, "not a PNG or JPEG photo");
    return DP_OK;
}
