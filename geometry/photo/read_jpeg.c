/* JPEG, by libjpeg-turbo. Its defaults, the accurate integer transform and smooth upsampling, give
 * the same pixels on every CPU, and they are Pillow's and OpenCV's. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jerror.h>
#include <jpeglib.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/photo/container.h"
#include "geometry/photo/readers.h"
#include "geometry/photo/upright.h"

enum {
    BLOCK = 1 << 16, /* the library's own 4 KiB would keep its Huffman decoder off the fast path */
    MAX_SCANS = 256, /* each is a pass over the whole photo; encoders write about ten */
};

typedef struct {
    struct jpeg_decompress_struct jpeg; /* first, since the callbacks get only this */
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    FILE *file;
    uint8_t *block, *segment; /* the library frees them */
    bool has_exif;
    dp_photo_reading *out;
    dp_error *err;
    dp_status status;
    jmp_buf exit;
} reader;

static _Noreturn void give_up(reader *r, dp_status status)
{
    r->status = status;
    longjmp(r->exit, 1);
}

static const char *coding_of(int marker)
{
    enum { LOSSLESS = 0xc3, LAST_FRAME = 0xcf, HIERARCHY = 0xde, LS = 0xf7 };
    if (marker == LS)
        return "JPEG-LS";
    if (marker > LAST_FRAME && marker != HIERARCHY)
        return NULL;
    return marker < LOSSLESS ? NULL : (marker & 3) == 3 ? "lossless JPEG" : "hierarchical JPEG";
}

static dp_status explain(reader *r)
{
    int code = r->errors.msg_code, detail = r->errors.msg_parm.i[0];
    if (code == JERR_OUT_OF_MEMORY)
        return dp_out_of_memory(r->err);
    if (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC)
        return dp_photo_cut_short(r->file, r->err);
    if (code == JERR_IMAGE_TOO_BIG)
        DP_TRY(dp_container_check_size(r->jpeg.image_width, r->jpeg.image_height, r->err));
    if (code == JERR_BAD_PRECISION && detail == 12)
        return dp_photo_unsupported("12-bit JPEG", r->err);
    if (code == JERR_EMPTY_IMAGE && r->jpeg.image_height == 0)
        return dp_photo_unsupported("JPEG with its height at the end (DNL)", r->err);
    if ((code == JERR_SOF_UNSUPPORTED || code == JERR_UNKNOWN_MARKER) && coding_of(detail))
        return dp_photo_unsupported(coding_of(detail), r->err);
    char message[JMSG_LENGTH_MAX];
    r->errors.format_message((j_common_ptr)r, message);
    return dp_photo_damaged(message, r->err);
}

static void on_error(j_common_ptr jpeg)
{
    give_up((reader *)jpeg, explain((reader *)jpeg));
}

/* After most warnings the library makes pixels up. These few are the habits of some cameras. */
static void on_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_NOT_SEQUENTIAL &&
        code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM)
        on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg)
{
    reader *r = (reader *)jpeg;
    if (r->jpeg.input_scan_number > MAX_SCANS)
        give_up(r, dp_photo_damaged("it has hundreds of scans", r->err));
}

static boolean refill(j_decompress_ptr jpeg)
{
    reader *r = (reader *)jpeg;
    r->source.next_input_byte = r->block;
    r->source.bytes_in_buffer = fread(r->block, 1, BLOCK, r->file);
    if (r->source.bytes_in_buffer == 0)
        give_up(r, dp_photo_cut_short(r->file, r->err));
    return TRUE;
}

/* Only skips if `to` is NULL. */
static void take(j_decompress_ptr jpeg, uint8_t *to, int count)
{
    struct jpeg_source_mgr *source = jpeg->src;
    for (int done = 0, part; done < count; done += part) {
        if (source->bytes_in_buffer == 0)
            refill(jpeg);
        part = dp_min(count - done, (int)source->bytes_in_buffer);
        if (to)
            memcpy(to + done, source->next_input_byte, (size_t)part);
        source->next_input_byte += part;
        source->bytes_in_buffer -= (size_t)part;
    }
}

static void skip(j_decompress_ptr jpeg, long count)
{
    take(jpeg, NULL, (int)count);
}

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

/* The first EXIF before the pixels counts. XMP has the same marker. */
static boolean read_app1(j_decompress_ptr jpeg)
{
    enum { MARK = sizeof DP_EXIF_MARK };
    reader *r = (reader *)jpeg;
    uint8_t length[2];
    take(jpeg, length, sizeof length);
    int size = (length[0] << 8 | length[1]) - (int)sizeof length;
    take(jpeg, r->segment, size);
    if (r->has_exif || jpeg->input_scan_number > 0 || size <= MARK ||
        memcmp(r->segment, DP_EXIF_MARK, MARK) != 0)
        return TRUE;
    r->has_exif = true;
    dp_status status = dp_exif_parse(r->segment + MARK, (size_t)size - MARK, &r->out->exif, r->err);
    if (status != DP_OK)
        give_up(r, status);
    return TRUE;
}

static uint8_t *borrow(reader *r, size_t size)
{
    return r->jpeg.mem->alloc_large((j_common_ptr)r, JPOOL_PERMANENT, size);
}

static dp_status read_header(reader *r)
{
    jpeg_create_decompress(&r->jpeg);
    r->block = borrow(r, BLOCK);
    r->segment = borrow(r, UINT16_MAX);
    r->source = (struct jpeg_source_mgr){.init_source = do_nothing,
                                         .fill_input_buffer = refill,
                                         .skip_input_data = skip,
                                         .resync_to_restart = jpeg_resync_to_restart,
                                         .term_source = do_nothing};
    r->progress.progress_monitor = on_progress;
    r->jpeg.src = &r->source;
    r->jpeg.progress = &r->progress;
    jpeg_set_marker_processor(&r->jpeg, JPEG_APP0 + 1, read_app1);
    jpeg_read_header(&r->jpeg, TRUE);
    if (r->jpeg.arith_code) /* such a scan may end anywhere, so a cut would go unseen */
        return dp_photo_unsupported("arithmetic-coded JPEG", r->err);
    r->out->width = (int)r->jpeg.image_width;
    r->out->height = (int)r->jpeg.image_height;
    return dp_container_check_size(r->jpeg.image_width, r->jpeg.image_height, r->err);
}

/* An end marker between two scans draws no warning, but leaves a channel or its detail out. */
static bool has_every_scan(const struct jpeg_decompress_struct *jpeg)
{
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table)
            return false;
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
            if (jpeg->coef_bits[c][k] != 0)
                return false;
    }
    return true;
}

/* Inks are stored inverted, as Photoshop began. */
static void inks_to_rgb(const uint8_t *inks, int count, uint8_t *rgb)
{
    for (int x = 0; x < count; x++, inks += 4)
        for (int c = 0; c < 3; c++)
            *rgb++ = (uint8_t)((inks[c] * inks[3] + 127) / 255);
}

/* The next rows, through `inks` if there are any. */
static void read_rows(reader *r, uint8_t *inks, const dp_image *rows)
{
    for (int y = 0; y < rows->height; y++) {
        uint8_t *row = dp_image_at(rows, 0, y);
        jpeg_read_scanlines(&r->jpeg, inks ? &inks : &row, 1);
        if (inks)
            inks_to_rgb(inks, rows->width, row);
    }
}

/* Band by band, so that there is never a second copy of the photo. */
static void read_turning(reader *r, uint8_t *inks, int width, int height)
{
    dp_image band = {.width = width, .stride = 3 * (size_t)width};
    band.pixels = borrow(r, band.stride * DP_BAND_ROWS);
    for (int top = 0; top < height; top += DP_BAND_ROWS) {
        band.height = dp_min(DP_BAND_ROWS, height - top);
        read_rows(r, inks, &band);
        dp_upright_place(&band, top, r->out->exif.orientation, r->out->photo);
    }
}

static dp_status read_pixels(reader *r)
{
    int width = r->out->width, height = r->out->height;
    uint8_t *inks = r->jpeg.out_color_space == JCS_CMYK ? borrow(r, 4 * (size_t)width) : NULL;
    if (!inks)
        r->jpeg.out_color_space = JCS_RGB;
    jpeg_start_decompress(&r->jpeg); /* where there are several scans, this reads them all */
    if (!has_every_scan(&r->jpeg))
        return dp_photo_cut_short(r->file, r->err);
    DP_TRY(dp_upright_create(width, height, r->out->exif.orientation, r->out->photo, r->err));
    if (r->out->exif.orientation == DP_UPRIGHT)
        read_rows(r, inks, r->out->photo);
    else
        read_turning(r, inks, width, height);
    jpeg_finish_decompress(&r->jpeg);
    return DP_OK;
}

static dp_status read_guarded(reader *r)
{
    if (setjmp(r->exit))
        return r->status;
    DP_TRY(read_header(r));
    return r->out->photo ? read_pixels(r) : DP_OK;
}

dp_status dp_read_jpeg(FILE *file, dp_photo_reading *out, dp_error *err)
{
    reader r = {.file = file, .out = out, .err = err};
    r.jpeg.err = jpeg_std_error(&r.errors);
    r.errors.error_exit = on_error;
    r.errors.emit_message = on_message;
    dp_status status = read_guarded(&r);
    jpeg_destroy_decompress(&r.jpeg);
    return status;
}
