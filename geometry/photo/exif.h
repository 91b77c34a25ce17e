/* What a photo's EXIF says, by libexif. */
#ifndef DP_EXIF_H
#define DP_EXIF_H

#include <stddef.h>
#include <stdint.h>

#include "engine/base/status.h"

/* What comes before the TIFF header in a JPEG, the string's own zero included. */
#define DP_EXIF_MARK "Exif\0"

enum { DP_UPRIGHT = 1 };

typedef struct {
    char text[64];
} dp_exif_text;

typedef struct {
    int orientation;   /* from 1 to 8; upright when it does not say */
    dp_exif_text time; /* as in "2027:03:01 14:30:00.25+01:00"; empty when it does not say */
} dp_exif;

/* Reads a block from its TIFF header on. It fails only for lack of memory. */
dp_status dp_exif_parse(const uint8_t *tiff, size_t size, dp_exif *out, dp_error *err);

/* When the photo in this file was taken; empty also if it cannot be read. No pixels are read. */
dp_exif_text dp_exif_time(const char *path);

#endif
