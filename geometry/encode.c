/* Writing a picture as JPEG or PNG. */
#include <errno.h>
#include <string.h>

#include <stb/stb_image_write.h>

#include "engine/base/fail.h"
#include "geometry/container.h"
#include "geometry/draw.h"

enum { JPEG_QUALITY = 90 };

static void write_bytes(void *file, void *bytes, int size)
{
    (void)fwrite(bytes, 1, (size_t)size, file); /* ferror keeps any failure */
}

static dp_status write_packed(const dp_image *image, dp_image_format format, FILE *file,
                              dp_error *err)
{
    int width = image->width, height = image->height;
    bool encoded = format == DP_PNG ? stbi_write_png_to_func(write_bytes, file, width, height, 3,
                                                             image->pixels, 0)
                                    : stbi_write_jpg_to_func(write_bytes, file, width, height, 3,
                                                             image->pixels, JPEG_QUALITY);
    if (!encoded)
        return dp_out_of_memory(err);
    if (fflush(file) != 0 || ferror(file))
        return dp_fail(err, DP_BAD_FILE, "cannot write the picture: %s", strerror(errno));
    return DP_OK;
}

dp_status dp_image_write(const dp_image *image, dp_image_format format, FILE *file, dp_error *err)
{
    DP_TRY(dp_container_check_size(image->width, image->height, err));
    if (image->stride == (size_t)image->width * 3)
        return write_packed(image, format, file, err);
    dp_image packed;
    DP_TRY(dp_image_copy(image, &packed, err));
    dp_status status = write_packed(&packed, format, file, err);
    dp_image_free(&packed);
    return status;
}
