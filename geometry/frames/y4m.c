#include "geometry/frames/y4m.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/photo/container.h"

static const struct {
    const char *name;
    int across, down;
} SAMPLINGS[] = {{"420jpeg", 1, 1}, {"420mpeg2", 1, 1}, {"420paldv", 1, 1}, {"420", 1, 1},
                 {"422", 1, 0},     {"411", 2, 0},      {"444", 0, 0},      {"mono", 0, 0}};

static int chroma_side(int side, int power)
{
    return dp_divide_up(side, 1 << power);
}

static int read_side(const char *text)
{
    long side = strtol(text, NULL, 10);
    return side < 0 ? 0 : side > DP_IMAGE_MAX_SIDE ? DP_IMAGE_MAX_SIDE + 1 : (int)side;
}

dp_status dp_y4m_read_header(char *line, dp_y4m *out, dp_error *err)
{
    const char *sampling = SAMPLINGS[0].name;
    *out = (dp_y4m){0};
    for (const char *word; (word = strsep(&line, " "));) {
        out->width = *word == 'W' ? read_side(word + 1) : out->width;
        out->height = *word == 'H' ? read_side(word + 1) : out->height;
        sampling = *word == 'C' ? word + 1 : sampling;
        out->full_range |= strcmp(word, "XCOLORRANGE=FULL") == 0;
    }
    if (!out->width || !out->height)
        return dp_fail(err, DP_BAD_FILE, "the Y4M header states no size");
    DP_TRY(dp_container_check_size((uint32_t)out->width, (uint32_t)out->height, err));
    for (int i = 0; i < DP_COUNT(SAMPLINGS); i++) {
        if (strcmp(sampling, SAMPLINGS[i].name) != 0)
            continue;
        out->across = SAMPLINGS[i].across;
        out->down = SAMPLINGS[i].down;
        out->grey = strcmp(sampling, "mono") == 0;
        size_t chroma =
            (size_t)chroma_side(out->width, out->across) * chroma_side(out->height, out->down);
        out->frame_size = (size_t)out->width * out->height + (out->grey ? 0 : 2 * chroma);
        return DP_OK;
    }
    return dp_fail(err, DP_BAD_FILE, "Y4M of kind C%.20s is not supported; use -pix_fmt yuv420p",
                   sampling);
}

enum { ONE = 1 << 16 };

static uint8_t level(int value)
{
    return (uint8_t)(dp_clamp(value, 0, 255 * ONE) / ONE);
}

dp_status dp_y4m_decode(const dp_y4m *format, const uint8_t *planes, dp_image *out, dp_error *err)
{
    int width = format->width, height = format->height, black = format->full_range ? 0 : 16;
    DP_TRY(dp_image_create(width, height, out, err));
    int luma = format->full_range ? ONE : 255 * ONE / 219;
    double gain = format->grey ? 0 : format->full_range ? ONE : ONE * 255.0 / 224;
    int red_v = (int)(1.402 * gain), green_u = (int)(0.344136 * gain);
    int blue_u = (int)(1.772 * gain), green_v = (int)(0.714136 * gain);

    size_t row = (size_t)chroma_side(width, format->across);
    const uint8_t *blues = format->grey ? planes : planes + (size_t)width * height;
    const uint8_t *reds = format->grey ? planes : blues + row * chroma_side(height, format->down);
    for (int y = 0; y < height; y++, planes += width) {
        uint8_t *rgb = dp_image_at(out, 0, y);
        for (int x = 0; x < width; x++, rgb += 3) {
            size_t at = (y >> format->down) * row + (x >> format->across);
            int grey = (planes[x] - black) * luma + ONE / 2, u = blues[at] - 128,
                v = reds[at] - 128;
            rgb[0] = level(grey + red_v * v);
            rgb[1] = level(grey - green_u * u - green_v * v);
            rgb[2] = level(grey + blue_u * u);
        }
    }
    return DP_OK;
}
