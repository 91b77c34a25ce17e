#include "geometry/scale/scale.h"

#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "geometry/scale/plate.h"

enum { SHORTEST_RULER = 20 }; /* pixels; any less, and a click is off by over 5% */

dp_point dp_scale_map(const dp_scale *scale, dp_point pixel)
{
    if (!scale->has_plate)
        return (dp_point){pixel.x * scale->mm_per_px, pixel.y * scale->mm_per_px};
    double mapped[3];
    for (int i = 0; i < 3; i++) {
        const double *row = scale->homography[i];
        mapped[i] = row[0] * pixel.x + row[1] * pixel.y + row[2];
    }
    return mapped[2] > 0 ? (dp_point){mapped[0] / mapped[2], mapped[1] / mapped[2]}
                         : (dp_point){NAN, NAN};
}

/* A corner that is off by a share e of the side tilts the plane, which changes lengths by 2e for
 * each side's length from the centre. */
double dp_scale_reach(const dp_scale *scale)
{
    const double least_error_px = 0.5, least_error = 0.002, tolerated = 0.02;
    double side_mm = sqrt(2) * dp_length(dp_scale_map(scale, scale->corners[0]));
    double error = dp_fmax(least_error_px * scale->mm_per_px / side_mm, least_error);
    return side_mm * tolerated / (2 * error);
}

dp_status dp_scale_check(const dp_scale *scale, const dp_image *photo, dp_error *err)
{
    if (!scale->image_width ||
        (photo->width == scale->image_width && photo->height == scale->image_height))
        return DP_OK;
    return dp_fail(err, DP_BAD_DATA, "the photo is %dx%d, but the calibration was made for %dx%d",
                   photo->width, photo->height, scale->image_width, scale->image_height);
}

dp_status dp_raising_check(dp_raising raised, dp_error *err)
{
    if (raised.height_mm && !raised.distance_mm)
        return dp_fail(err, DP_BAD_ARGUMENT, "the animal's height needs the camera's distance too");
    if (raised.distance_mm &&
        !(raised.height_mm >= 0 && raised.height_mm <= raised.distance_mm / 2))
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "the animal's height must be from 0 to half of the camera's distance");
    return DP_OK;
}

/* Seen from the lens, a plane at that height is the plate's, shrunk round the point below the lens
 * by this factor. That holds at any tilt. */
static double shrinkage(dp_raising raised)
{
    return raised.height_mm ? 1 - raised.height_mm / raised.distance_mm : 1;
}

dp_status dp_scale_from_plate(const dp_image *photo, double side_mm, dp_raising raised,
                              dp_scale *out, dp_error *err)
{
    dp_quad plate;
    if (!(side_mm > 0 && isfinite(side_mm)))
        return dp_fail(err, DP_BAD_ARGUMENT, "the plate's side must be above 0");
    DP_TRY(dp_raising_check(raised, err));
    DP_TRY(dp_plate_find(photo, &plate, err));
    *out = (dp_scale){0, photo->width, photo->height, .has_plate = true};
    memcpy(out->corners, plate.corners, sizeof out->corners);
    dp_quad_to_square(&plate, side_mm * shrinkage(raised), out->homography);

    /* The centre goes to the origin with a denominator of 1, so this is the area of a pixel there.
     */
    double(*h)[3] = out->homography;
    out->mm_per_px = sqrt(h[0][0] * h[1][1] - h[0][1] * h[1][0]);
    return DP_OK;
}

dp_status dp_scale_from_ruler(const dp_image *photo, const dp_point ends[2], double length_mm,
                              dp_raising raised, dp_scale *out, dp_error *err)
{
    for (const dp_point *end = ends; end < ends + 2; end++)
        if (!(end->x >= 0 && end->y >= 0 && end->x <= photo->width && end->y <= photo->height))
            return dp_fail(err, DP_BAD_ARGUMENT, "a point lies outside the photo, which is %dx%d",
                           photo->width, photo->height);
    double pixels = dp_length(dp_minus(ends[0], ends[1]));
    if (pixels < SHORTEST_RULER || !(length_mm > 0 && isfinite(length_mm)))
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "the points must be at least %d pixels apart, and the length above 0",
                       SHORTEST_RULER);
    DP_TRY(dp_raising_check(raised, err));
    *out = (dp_scale){length_mm * shrinkage(raised) / pixels, photo->width,
                      .image_height = photo->height};
    return DP_OK;
}
