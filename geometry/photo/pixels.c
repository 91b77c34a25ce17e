#include "geometry/photo/pixels.h"

#include "engine/base/fail.h"

static const struct {
    uint8_t size, red, green, blue;
} ORDERS[] = {
    [DP_GREY] = {1, 0, 0, 0}, [DP_GREY_ALPHA] = {2, 0, 0, 0}, [DP_RGB] = {3, 0, 1, 2},
    [DP_RGBA] = {4, 0, 1, 2}, [DP_BGR] = {3, 2, 1, 0},        [DP_BGRA] = {4, 2, 1, 0},
};

dp_status dp_image_from_pixels(const uint8_t *pixels, dp_pixel_order order, int width, int height,
                               size_t stride, dp_image *out, dp_error *err)
{
    *out = (dp_image){0};
    if ((unsigned)order > DP_BGRA)
        return dp_fail(err, DP_BAD_ARGUMENT, "%d is no order of pixels", (int)order);
    size_t size = ORDERS[order].size;
    if (width > 0 && stride / size < (size_t)width)
        return dp_fail(err, DP_BAD_ARGUMENT, "%d pixels do not fit a row of %zu bytes", width,
                       stride);
    DP_TRY(dp_image_create(width, height, out, err));
    int red = ORDERS[order].red, green = ORDERS[order].green, blue = ORDERS[order].blue;
    for (int y = 0; y < height; y++) {
        const uint8_t *from = pixels + (size_t)y * stride;
        uint8_t *to = dp_image_at(out, 0, y);
        for (int x = 0; x < width; x++, from += size, to += 3) {
            to[0] = from[red];
            to[1] = from[green];
            to[2] = from[blue];
        }
    }
    return DP_OK;
}
