#include "geometry/frames/stream.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/photo/container.h"

enum { BLOCK = 1 << 16, LONGEST_LINE = 1024, LONGEST_LEAD_IN = 16 << 20 };
enum { RESTART = 0xd0, START = 0xd8, END = 0xd9, SCAN = 0xda, EXIF = 0xe1, PICTURES = 0xe2 };
static const char JPEG[] = "\xff\xd8\xff", PNG[] = "\x89PNG\r\n\x1a\n", FRAME[] = "FRAME\n";
static const size_t NOWHERE = SIZE_MAX;

/* A frame lies from the buffer's start to `end`; where that is 0, it is damaged. */
typedef struct {
    size_t end, resume;
    bool counts;
} cut;

/* Bytes move to the front only when enough were dropped to pay for that. */
static bool make_room(dp_stream *s)
{
    size_t dropped = s->buffer ? (size_t)(s->bytes - s->buffer) : 0;
    if (dropped > s->size / 8) {
        s->bytes = memmove(s->buffer, s->bytes, s->size);
        dropped = 0;
    }
    if (s->room - dropped - s->size >= BLOCK)
        return true;
    size_t room = s->room + s->room / 2 + BLOCK;
    uint8_t *buffer = realloc(s->buffer, room);
    if (!buffer)
        return false;
    s->buffer = buffer;
    s->bytes = buffer + dropped;
    s->room = room;
    return true;
}

/* Reads until the buffer holds this many bytes; false if it never will. */
static bool have(dp_stream *s, size_t count)
{
    while (s->size < count && count <= DP_MAX_FRAME_BYTES && !s->ended) {
        if (!make_room(s))
            return !(s->ended = s->out_of_memory = true);
        size_t got = s->read(s->user, s->bytes + s->size, BLOCK);
        s->size += got;
        s->ended = got == 0;
    }
    return s->bytes && s->size >= count;
}

static void drop(dp_stream *s, size_t count)
{
    s->bytes += count;
    s->size -= count;
    s->exif_left -= count < s->exif_left ? count : s->exif_left;
}

static bool holds(dp_stream *s, size_t at, const char *text, size_t length)
{
    return have(s, at + length) && memcmp(s->bytes + at, text, length) == 0;
}

/* Reads on until the text turns up, or it cannot end before `limit`. */
static size_t find(dp_stream *s, size_t from, const char *text, size_t limit)
{
    for (size_t length = strlen(text); from + length <= limit && have(s, from + length);) {
        size_t end = s->size < limit ? s->size : limit;
        const uint8_t *found = memmem(s->bytes + from, end - from, text, length);
        if (found)
            return (size_t)(found - s->bytes);
        from = end - length + 1;
    }
    return NOWHERE;
}

/* Drops all before the text. Says whether that was the rest of a frame whose start is lost. */
static bool skip_to(dp_stream *s, const char *text)
{
    size_t at, kept = 16;
    while ((at = find(s, 0, text, BLOCK)) == NOWHERE && s->size >= BLOCK)
        drop(s, BLOCK - kept);
    at = at == NOWHERE ? s->size : at;
    bool is_frame =
        s->format != DP_JPEG_STREAM ? at > 0 : at > 1 && holds(s, at - 2, "\xff\xd9", 2);
    drop(s, at);
    return is_frame && !s->after_damage && !s->after_still;
}

/* Inside a scan, there may be data first. */
static bool reach_marker(dp_stream *s, bool in_scan, size_t *at)
{
    if (in_scan && (*at = find(s, *at, "\xff", DP_MAX_FRAME_BYTES)) == NOWHERE)
        return false;
    return have(s, *at + 2) && s->bytes[*at] == 0xff;
}

/* Reads the number of pictures from a Multi-Picture segment, which has either byte order. */
static int pictures_listed(dp_stream *s, size_t start, size_t end)
{
    static const char LITTLE[] = "\x01\xb0\4\0\1\0\0\0", BIG[] = "\xb0\x01\0\4\0\0\0\1\0\0\0";
    for (size_t at = start; at + sizeof BIG <= end && have(s, end); at++) {
        if (holds(s, at, LITTLE, sizeof LITTLE - 1))
            return s->bytes[at + sizeof LITTLE - 1];
        if (holds(s, at, BIG, sizeof BIG - 1))
            return s->bytes[at + sizeof BIG - 1];
    }
    return 0;
}

static cut whole_jpeg(dp_stream *s, size_t end, bool has_exif, int pictures)
{
    bool is_extra = end <= s->exif_left || (s->extras_left > 0 && !pictures);
    s->extras_left = dp_max((is_extra ? s->extras_left : pictures) - 1, 0);
    s->after_still = is_extra ? s->after_still : has_exif;
    return (cut){end, end, !is_extra};
}

/* Walks from marker to marker, since a segment may hold a whole thumbnail. */
static cut cut_jpeg(dp_stream *s)
{
    size_t at = 2, segment = 2;
    int marker = 0, segments = 0, pictures = 0;
    bool has_exif = false;
    while (reach_marker(s, marker == SCAN, &at)) {
        int next = s->bytes[at + 1];
        if (next == 0xff || (marker == SCAN && (next == 0 || (next & ~7) == RESTART))) {
            at++;
        } else if (next == END) {
            return whole_jpeg(s, at + 2, has_exif, pictures);
        } else if (next < 0xc0 || (next >= RESTART && next <= START) || !have(s, at + 4)) {
            break;
        } else {
            segments++;
            marker = next;
            segment = at + 2;
            has_exif |= marker == EXIF && holds(s, at + 4, "Exif", 4);
            at = segment + (size_t)(s->bytes[segment] << 8 | s->bytes[segment + 1]);
            if (marker == PICTURES && holds(s, segment + 2, "MPF", 4))
                pictures = pictures_listed(s, segment, at);
        }
    }
    s->exif_left = marker == EXIF ? at : s->exif_left;
    return (cut){0, segment, !s->after_still || has_exif || segments > 1};
}

/* It looks twice as far each time, so a frame without an end costs no more than its own length. */
static cut cut_png(dp_stream *s)
{
    static const char LAST_CHUNK[] = "IEND\xae\x42\x60\x82";
    const size_t length = strlen(LAST_CHUNK);
    for (size_t from = 1, limit = 64; limit <= DP_MAX_FRAME_BYTES;
         from = limit - length, limit *= 2) {
        size_t last = find(s, from, LAST_CHUNK, limit);
        size_t end = last == NOWHERE ? limit : last + length;
        if (find(s, from, PNG, end) != NOWHERE || s->size < end)
            break;
        if (last != NOWHERE)
            return (cut){end, end, true};
    }
    return (cut){0, 1, true};
}

/* A frame has no end mark, but one that lost bytes holds the start of the next. */
static cut cut_y4m(dp_stream *s)
{
    size_t line = find(s, 0, "\n", LONGEST_LINE);
    if (line >= LONGEST_LINE)
        return (cut){0, 1, true};
    drop(s, line + 1);
    size_t size = s->y4m.frame_size, mark = strlen(FRAME);
    if (!have(s, size))
        return (cut){0, 0, true};
    size_t beyond = s->size - size < mark - 1 ? s->size - size : mark - 1;
    return memmem(s->bytes, size + beyond, FRAME, mark) ? (cut){0, 0, true}
                                                        : (cut){size, size, true};
}

static dp_status read_y4m_header(dp_stream *s, dp_error *err)
{
    size_t end = find(s, 0, "\n", LONGEST_LINE);
    if (end >= LONGEST_LINE)
        return dp_fail(err, DP_BAD_FILE, "the Y4M header has no end");
    s->bytes[end] = '\0';
    DP_TRY(dp_y4m_read_header((char *)s->bytes, &s->y4m, err));
    drop(s, end + 1);
    s->format = DP_Y4M_STREAM;
    if (s->y4m.frame_size > DP_MAX_FRAME_BYTES)
        return dp_fail(err, DP_BAD_FILE, "a frame is over the limit of 128 MiB");
    return DP_OK;
}

/* MJPEG may be joined in mid-frame, but other formats hold JPEG previews too, and are refused. */
static dp_status recognise(dp_stream *s, dp_error *err)
{
    if (holds(s, 0, DP_Y4M_MAGIC, strlen(DP_Y4M_MAGIC)))
        return read_y4m_header(s, err);
    if (!s->size)
        return dp_fail(err, DP_BAD_FILE, "it ended before the first frame");
    s->format = holds(s, 0, PNG, strlen(PNG)) ? DP_PNG_STREAM : DP_JPEG_STREAM;
    have(s, 16);
    DP_TRY(dp_container_refuse_others(s->bytes, s->size, err));
    if (holds(s, 0, "\0\0\0\1", 4) ||
        (s->format == DP_JPEG_STREAM && find(s, 0, JPEG, LONGEST_LEAD_IN) == NOWHERE))
        return dp_fail(err, DP_BAD_FILE,
                       "not MJPEG, PNG or Y4M; give rpicam-vid --codec mjpeg, or ffmpeg -f mjpeg");
    return DP_OK;
}

static dp_status next_frame(dp_stream *s, dp_encoded *out, bool *found, dp_error *err)
{
    if (s->format == DP_UNKNOWN_STREAM)
        DP_TRY(recognise(s, err));
    bool is_jpeg = s->format == DP_JPEG_STREAM, is_png = s->format == DP_PNG_STREAM;
    while (!(*found = skip_to(s, is_jpeg ? JPEG : is_png ? PNG : "FRAME")) && s->size) {
        cut frame = is_jpeg ? cut_jpeg(s) : is_png ? cut_png(s) : cut_y4m(s);
        s->after_damage = !frame.end || !frame.counts;
        if (frame.counts && frame.end) {
            if (!(out->bytes = malloc(out->size = frame.end)))
                return dp_out_of_memory(err);
            memcpy(out->bytes, s->bytes, frame.end);
        }
        drop(s, frame.resume);
        if ((*found = frame.counts))
            break;
    }
    return DP_OK;
}

dp_status dp_stream_next(dp_stream *stream, dp_encoded *out, bool *found, dp_error *err)
{
    *out = (dp_encoded){0};
    dp_status status = next_frame(stream, out, found, err);
    if (stream->out_of_memory && !out->bytes)
        status = dp_out_of_memory(err);
    *found = status == DP_OK && *found;
    return status;
}

void dp_stream_close(dp_stream *stream)
{
    free(stream->buffer);
}

dp_status dp_stream_decode(const dp_stream *stream, dp_encoded frame, dp_image *out, dp_error *err)
{
    *out = (dp_image){0};
    if (!frame.bytes)
        return dp_fail(err, DP_BAD_FILE, "the frame is damaged or cut short");
    return stream->format == DP_Y4M_STREAM ? dp_y4m_decode(&stream->y4m, frame.bytes, out, err)
                                           : dp_image_decode(frame.bytes, frame.size, out, err);
}
