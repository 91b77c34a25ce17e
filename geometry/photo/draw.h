/* Overlays: outlines and labels drawn on a photo, at a size that suits it, and saved. */
#ifndef DP_DRAW_H
#define DP_DRAW_H

#include <stdint.h>
#include <stdio.h>

#include "engine/base/status.h"
#include "geometry/image.h"
#include "geometry/shape/outline.h"

typedef struct {
    uint8_t red, green, blue;
} dp_colour;

/* An anti-aliased line round a translucent fill. */
dp_status dp_draw_outline(dp_image *image, const dp_outline *outline, dp_colour colour,
                          dp_error *err);

/* An open line through finite points. */
dp_status dp_draw_line(dp_image *image, const dp_point *points, int count, dp_colour colour,
                       dp_error *err);
dp_status dp_draw_dot(dp_image *image, dp_point centre, dp_colour colour, dp_error *err);

/* Text on a plate whose lower left corner is `corner`, or as near it as keeps the plate inside
 * the picture. '\n' starts a line; a character outside ASCII shows as '?'. */
void dp_draw_label(dp_image *image, const char *text, dp_point corner, dp_colour plate);

/* Writes a JPEG of a quality from 1 to 100, as for an overlay or a thumbnail. The caller closes the
 * file. */
enum { DP_JPEG = 90, DP_SMALL_JPEG = 70 };
dp_status dp_image_write(const dp_image *image, int quality, FILE *file, dp_error *err);

#endif
