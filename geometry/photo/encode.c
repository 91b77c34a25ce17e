/* Writing a picture as JPEG, by libjpeg-turbo. */
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include "engine/base/fail.h"
#include "geometry/photo/container.h"
#include "geometry/photo/draw.h"

/* Given a valid size, the library fails only to allocate or to write, and never warns. */
static void on_error(j_common_ptr jpeg)
{
    longjmp(*(jmp_buf *)jpeg->client_data, 1);
}

static bool compress(j_compress_ptr jpeg, const dp_image *image, int quality, FILE *file)
{
    if (setjmp(*(jmp_buf *)jpeg->client_data))
        return false;
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, file);
    jpeg->image_width = (JDIMENSION)image->width;
    jpeg->image_height = (JDIMENSION)image->height;
    jpeg->input_components = 3;
    jpeg->in_color_space = JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    for (int y = 0; y < image->height; y++)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){dp_image_at(image, 0, y)}, 1);
    jpeg_finish_compress(jpeg); /* this flushes the file */
    return true;
}

dp_status dp_image_write(const dp_image *image, int quality, FILE *file, dp_error *err)
{
    DP_TRY(dp_container_check_size(image->width, image->height, err));
    jmp_buf exit;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = &exit};
    errors.error_exit = on_error;
    dp_status status = DP_OK;
    if (!compress(&jpeg, image, quality, file))
        status = ferror(file)
                     ? dp_fail(err, DP_BAD_FILE, "cannot write the picture: %s", strerror(errno))
                     : dp_out_of_memory(err);
    jpeg_destroy_compress(&jpeg);
    return status;
}
