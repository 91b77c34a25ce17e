/* An 8-bit RGB picture, upright, rows top to bottom. */
#ifndef DP_IMAGE_H
#define DP_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "engine/base/status.h"

typedef struct {
    int width, height;
    size_t stride; /* bytes from one row to the next */
    uint8_t *pixels;
} dp_image;

/* Decodes a PNG or JPEG file and applies its EXIF orientation. */
dp_status dp_image_load(const char *path, dp_image *out, dp_error *err);
dp_status dp_image_decode(const void *bytes, size_t size, dp_image *out, dp_error *err);
void dp_image_free(dp_image *image);

#endif
