/* The decoders behind dp_image_load. Each reads a file that is known to be of its kind. */
#ifndef DP_READERS_H
#define DP_READERS_H

#include <stdbool.h>
#include <stdio.h>

#include "geometry/depth/depth.h"
#include "geometry/image.h"
#include "geometry/photo/exif.h"

/* What a reader is to fill in. With neither pointer, it stops before the pixels. The caller frees
 * what they point to, even after a failure. */
typedef struct {
    dp_image *photo;      /* upright */
    dp_depth_map *depths; /* filled only if the file holds depths */
    int width, height;    /* as stored */
    bool holds_depths;
    dp_exif exif;
} dp_photo_reading;

dp_status dp_read_jpeg(FILE *file, dp_photo_reading *out, dp_error *err);
dp_status dp_read_png(FILE *file, dp_photo_reading *out, dp_error *err);

#endif
