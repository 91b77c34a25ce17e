/* YUV4MPEG2: a line that states the size, then frames of raw planes. */
#ifndef DP_Y4M_H
#define DP_Y4M_H

#include <stdbool.h>

#include "geometry/image.h"

#define DP_Y4M_MAGIC "YUV4MPEG2 "

typedef struct {
    int width, height;
    int across, down; /* a chroma sample covers 2 to these powers of pixels */
    bool grey, full_range;
    size_t frame_size;
} dp_y4m;

/* `line` is the stream's first, as a string. It is spoilt. */
dp_status dp_y4m_read_header(char *line, dp_y4m *out, dp_error *err);

/* By BT.601, as the format names no matrix. */
dp_status dp_y4m_decode(const dp_y4m *format, const uint8_t *planes, dp_image *out, dp_error *err);

#endif
