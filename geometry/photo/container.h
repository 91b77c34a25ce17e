/* Which kind of file holds a picture, and the refusals that every kind shares. */
#ifndef DP_CONTAINER_H
#define DP_CONTAINER_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "engine/base/status.h"

typedef enum { DP_JPEG_FILE, DP_PNG_FILE } dp_container;

/* Goes by content, not by name, and leaves the file at its start. */
dp_status dp_container_recognise(FILE *file, dp_container *out, dp_error *err);

/* Fails, naming the format, for the start of a picture or video that we cannot decode. */
dp_status dp_container_refuse_others(const uint8_t *bytes, size_t size, dp_error *err);

/* Whether a photo of this size is within the limits. */
dp_status dp_container_check_size(uint32_t width, uint32_t height, dp_error *err);

/* These three always fail. */
dp_status dp_photo_unsupported(const char *format, dp_error *err);
dp_status dp_photo_damaged(const char *how, dp_error *err);
dp_status dp_photo_cut_short(FILE *file, dp_error *err); /* or says why a read failed */

#endif
