/* PNG, by libpng. It inflates one row at a time, and of the optional chunks only EXIF is read. */
#include <stdlib.h>

#include <png.h>

#include "engine/base/fail.h"
#include "geometry/photo/container.h"
#include "geometry/photo/readers.h"
#include "geometry/photo/upright.h"

typedef struct {
    png_struct *png;
    png_info *info;
    FILE *file;
    size_t allowance; /* the most chunk data that may still be read for this row */
    dp_photo_reading *out;
    dp_error *err;
    dp_status status; /* of a callback that failed */
} reader;

static void on_error(png_struct *png, const char *message)
{
    reader *r = png_get_error_ptr(png);
    if (r->status == DP_OK)
        r->status = dp_photo_damaged(message, r->err);
    png_longjmp(png, 1);
}

static void on_warning(png_struct *png, const char *message)
{
    (void)png, (void)message;
}

/* Short of memory for the EXIF, libpng would only warn, and the photo would lie on its side. */
static void *allocate(png_struct *png, png_alloc_size_t size)
{
    reader *r = png_get_mem_ptr(png);
    void *block = malloc(size);
    if (!block)
        r->status = dp_out_of_memory(r->err);
    return block;
}

static void read_bytes(png_struct *png, png_byte *to, size_t size)
{
    reader *r = png_get_io_ptr(png);
    if (png_get_io_state(png) & PNG_IO_CHUNK_DATA) {
        if (size > r->allowance)
            png_error(png, "it holds far more data than pixels");
        r->allowance -= size;
    }
    if (fread(to, 1, size, r->file) != size) {
        r->status = dp_photo_cut_short(r->file, r->err);
        png_longjmp(png, 1);
    }
}

static dp_status read_exif(reader *r)
{
    png_byte *tiff;
    png_uint_32 size;
    if (!png_get_eXIf_1(r->png, r->info, &size, &tiff))
        return DP_OK;
    return dp_exif_parse(tiff, size, &r->out->exif, r->err);
}

static dp_status read_header(reader *r)
{
    png_set_read_fn(r->png, r, read_bytes);
    png_set_user_limits(r->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours say what to do */
    png_set_keep_unknown_chunks(r->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(r->png, PNG_HANDLE_CHUNK_AS_DEFAULT, (const png_byte *)"eXIf", 1);
    png_read_info(r->png, r->info);
    r->out->width = (int)png_get_image_width(r->png, r->info);
    r->out->height = (int)png_get_image_height(r->png, r->info);
    r->out->holds_depths = png_get_bit_depth(r->png, r->info) == 16 &&
                           !(png_get_color_type(r->png, r->info) & PNG_COLOR_MASK_COLOR);
    return dp_container_check_size((uint32_t)r->out->width, (uint32_t)r->out->height, r->err);
}

/* With the last row, libpng inflates whatever follows it, which may be a thousand times its size.
 * So a row may take twice its own bytes from the file, and some to spare. */
static void read_rows(reader *r, uint8_t *rows, size_t stride)
{
    size_t allowance = 2 * png_get_rowbytes(r->png, r->info) + (1 << 16);
    png_set_strip_alpha(r->png);
    int passes = png_set_interlace_handling(r->png);
    png_read_update_info(r->png, r->info);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < r->out->height; y++) {
            r->allowance = allowance;
            png_read_row(r->png, rows + y * stride, NULL);
        }
    r->allowance = SIZE_MAX;
    png_read_end(r->png, r->info);
}

static dp_status read_photo(reader *r, dp_image *photo)
{
    DP_TRY(dp_upright_create(r->out->width, r->out->height, DP_UPRIGHT, photo, r->err));
    png_set_expand(r->png);
    png_set_strip_16(r->png);
    png_set_gray_to_rgb(r->png);
    read_rows(r, photo->pixels, photo->stride);
    DP_TRY(read_exif(r)); /* it may follow the pixels */
    int orientation = r->out->exif.orientation;
    if (orientation == DP_UPRIGHT)
        return DP_OK;
    dp_image upright;
    DP_TRY(dp_upright_create(r->out->width, r->out->height, orientation, &upright, r->err));
    dp_upright_place(photo, 0, orientation, &upright);
    dp_image_free(photo);
    *photo = upright;
    return DP_OK;
}

static dp_status read_depths(reader *r, dp_depth_map *map)
{
    size_t count = (size_t)r->out->width * r->out->height;
    *map = (dp_depth_map){r->out->width, r->out->height, calloc(count, sizeof *map->values)};
    if (!map->values)
        return dp_out_of_memory(r->err);
    uint8_t *samples = (uint8_t *)map->values; /* widened in place, from the end */
    read_rows(r, samples, 2 * (size_t)r->out->width);
    for (size_t i = count; i-- > 0;)
        map->values[i] = (float)(samples[2 * i] << 8 | samples[2 * i + 1]);
    return DP_OK;
}

static dp_status read_guarded(reader *r)
{
    if (setjmp(png_jmpbuf(r->png)))
        return r->status;
    DP_TRY(read_header(r));
    if (r->out->photo)
        return read_photo(r, r->out->photo);
    return r->out->depths && r->out->holds_depths ? read_depths(r, r->out->depths) : read_exif(r);
}

dp_status dp_read_png(FILE *file, dp_photo_reading *out, dp_error *err)
{
    reader r = {.file = file, .allowance = SIZE_MAX, .out = out, .err = err};
    r.png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &r, on_error, on_warning, &r, allocate,
                                     NULL);
    r.info = png_create_info_struct(r.png);
    dp_status status = r.info ? read_guarded(&r) : dp_out_of_memory(err);
    png_destroy_read_struct(&r.png, &r.info, NULL);
    return status == DP_OK ? r.status : status;
}
