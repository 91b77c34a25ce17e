/* Cuts a stream of MJPEG, PNG or Y4M into frames, and finds the next one after any damage. */
#ifndef DP_STREAM_H
#define DP_STREAM_H

#include "geometry/frames/y4m.h"

enum { DP_MAX_FRAME_BYTES = 128 << 20 };

/* Waits for some bytes and returns how many; 0 at the end. */
typedef size_t dp_stream_source(void *user, uint8_t *to, size_t room);

/* Set the first two fields, and the rest to zero. */
typedef struct {
    dp_stream_source *read;
    void *user;

    enum { DP_UNKNOWN_STREAM, DP_JPEG_STREAM, DP_PNG_STREAM, DP_Y4M_STREAM } format;
    dp_y4m y4m;
    uint8_t *buffer, *bytes; /* the second is where the part still in use starts */
    size_t room, size;
    bool ended, out_of_memory;
    bool after_damage;
    bool after_still; /* a photo with EXIF, to which a phone may have appended anything */
    int extras_left;  /* the previews and gain maps that it announced */
    size_t exif_left; /* of a damaged frame's EXIF, whose thumbnail is no frame */
} dp_stream;

typedef struct {
    uint8_t *bytes; /* the caller frees them; NULL for a damaged frame */
    size_t size;
} dp_encoded;

/* Sets `found` to false at the end. It fails only if the stream is of no use at all. */
dp_status dp_stream_next(dp_stream *stream, dp_encoded *out, bool *found, dp_error *err);
void dp_stream_close(dp_stream *stream);

/* May be called on another thread, once there is a frame. */
dp_status dp_stream_decode(const dp_stream *stream, dp_encoded frame, dp_image *out, dp_error *err);

#endif
