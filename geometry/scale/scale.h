/* From a photo's pixels to millimetres on the plane where the animals lie. */
#ifndef DP_SCALE_H
#define DP_SCALE_H

#include <stdbool.h>
#include <stdio.h>

#include "geometry/image.h"
#include "geometry/shape/outline.h"

enum { DP_CALIBRATION_FORMAT = 1 };

/* All zero for no scale. A plain scale needs only `mm_per_px`. */
typedef struct {
    double mm_per_px;              /* with a homography, as at the plate's centre */
    int image_width, image_height; /* the only size of photo that it serves; 0 for any */
    bool has_plate;
    dp_point corners[4];     /* of the plate, clockwise */
    double homography[3][3]; /* takes (x, y, 1) in pixels to (X, Y, 1) in millimetres */
} dp_scale;

/* The lens's distance from the plane of the plate or ruler, measured square to that plane, and the
 * height above it of what is measured. Both are zero for a flat animal. */
typedef struct {
    double distance_mm, height_mm;
} dp_raising;

dp_status dp_raising_check(dp_raising raised, dp_error *err);

/* Finds a square plate of one colour. An animal may lie on it, and across its edge. */
dp_status dp_scale_from_plate(const dp_image *photo, double side_mm, dp_raising raised,
                              dp_scale *out, dp_error *err);
dp_status dp_scale_from_ruler(const dp_image *photo, const dp_point ends[2], double length_mm,
                              dp_raising raised, dp_scale *out, dp_error *err);

dp_status dp_scale_load(const char *path, dp_scale *out, dp_error *err);
dp_status dp_scale_write(const dp_scale *scale, FILE *to, dp_error *err);

/* Fails for a photo of a size that the scale was not made for. */
dp_status dp_scale_check(const dp_scale *scale, const dp_image *photo, dp_error *err);

/* How many millimetres from the plate's centre lengths should be true to 2%. */
double dp_scale_reach(const dp_scale *scale);

/* NaN for a pixel beyond the plane's horizon. */
dp_point dp_scale_map(const dp_scale *scale, dp_point pixel);

#endif
