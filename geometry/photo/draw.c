#include "geometry/photo/draw.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include <stb/stb_easy_font.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "geometry/shape/plane.h"

enum { OPAQUE = 255, FILL_OPACITY = 56 };

static void blend(uint8_t *pixel, dp_colour colour, int opacity)
{
    const int channels[3] = {colour.red, colour.green, colour.blue};
    for (int c = 0; c < 3; c++)
        pixel[c] =
            (uint8_t)((channels[c] * opacity + pixel[c] * (OPAQUE - opacity) + 127) / OPAQUE);
}

/* Clamps before converting, so that a point far outside the picture is harmless. */
static int pixel_within(double position, int low, int high)
{
    return (int)dp_fmax(low, dp_fmin(floor(position), high));
}

/* The pixels of `bounds` within `margin` of the points' bounding box. */
static dp_window window_round(const dp_point *points, int count, double margin, dp_window bounds)
{
    dp_point low = points[0], high = points[0];
    for (int i = 1; i < count; i++) {
        low = (dp_point){dp_fmin(low.x, points[i].x), dp_fmin(low.y, points[i].y)};
        high = (dp_point){dp_fmax(high.x, points[i].x), dp_fmax(high.y, points[i].y)};
    }
    return (dp_window){pixel_within(low.x - margin, bounds.left, bounds.right),
                       pixel_within(low.y - margin, bounds.top, bounds.bottom),
                       pixel_within(high.x + margin + 1, bounds.left, bounds.right),
                       pixel_within(high.y + margin + 1, bounds.top, bounds.bottom)};
}

/* A byte per pixel of the window: how much of it the line covers, and in the lowest bit whether
 * the outline crosses its row between it and the pixel before. */
typedef struct {
    dp_window window;
    uint8_t *cells;
} layer;

static uint8_t *cell_at(const layer *ink, int x, int y)
{
    size_t width = (size_t)(ink->window.right - ink->window.left);
    return ink->cells + (size_t)(y - ink->window.top) * width + (x - ink->window.left);
}

static void add_edge(const layer *ink, dp_point a, dp_point b, double half_width)
{
    dp_window near = window_round((dp_point[]){a, b}, 2, half_width + 0.5, ink->window);
    dp_point edge = dp_minus(b, a);
    double inverse = 1 / dp_fmax(dp_dot(edge, edge), 1e-12);
    for (int y = near.top; y < near.bottom; y++) {
        for (int x = near.left; x < near.right; x++) {
            dp_point offset = dp_minus((dp_point){x + 0.5, y + 0.5}, a);
            double along = dp_between(dp_dot(offset, edge) * inverse, 0, 1);
            double distance = dp_length(dp_advance(offset, edge, -along));
            int cover = (int)(dp_between(half_width + 0.5 - distance, 0, 1) * OPAQUE) & ~1;
            uint8_t *cell = cell_at(ink, x, y);
            *cell = (uint8_t)dp_max(*cell, cover | (*cell & 1));
        }
        if ((a.y <= y + 0.5) != (b.y <= y + 0.5)) {
            double crossing = a.x + edge.x * (y + 0.5 - a.y) / edge.y;
            int x = pixel_within(crossing + 0.5, ink->window.left, ink->window.right);
            if (x < ink->window.right)
                *cell_at(ink, x, y) ^= 1;
        }
    }
}

/* `boldness` is 1 for an ordinary line. A closed line is filled. */
static dp_status draw(dp_image *image, const dp_point *points, int count, bool closed,
                      double boldness, dp_colour colour, dp_error *err)
{
    if (count < 1)
        return DP_OK;
    double half_width = boldness * dp_fmax(0.75, dp_max(image->width, image->height) / 1200.0);
    dp_window window = window_round(points, count, half_width + 0.5,
                                    (dp_window){0, 0, image->width, image->height});
    layer ink = {window, calloc(dp_window_area(window) + 1, 1)};
    if (!ink.cells)
        return dp_out_of_memory(err);
    for (int i = 0; i < count; i++)
        add_edge(&ink, points[i], points[i + 1 < count ? i + 1 : closed ? 0 : i], half_width);

    for (int y = window.top; y < window.bottom; y++)
        for (int x = window.left, inside = 0; x < window.right; x++) {
            int cell = *cell_at(&ink, x, y), cover = cell & ~1;
            inside ^= cell & closed;
            int opacity = cover + inside * (OPAQUE - cover) * FILL_OPACITY / OPAQUE;
            if (opacity)
                blend(dp_image_at(image, x, y), colour, opacity);
        }
    free(ink.cells);
    return DP_OK;
}

dp_status dp_draw_outline(dp_image *image, const dp_outline *outline, dp_colour colour,
                          dp_error *err)
{
    return draw(image, outline->points, outline->count, true, 1, colour, err);
}

dp_status dp_draw_line(dp_image *image, const dp_point *points, int count, dp_colour colour,
                       dp_error *err)
{
    return draw(image, points, count, false, 1, colour, err);
}

dp_status dp_draw_dot(dp_image *image, dp_point centre, dp_colour colour, dp_error *err)
{
    return draw(image, &centre, 1, false, 3.5, colour, err);
}

static void fill_box(dp_image *image, dp_window box, dp_colour colour)
{
    box = dp_window_overlap(box, (dp_window){0, 0, image->width, image->height});
    for (int y = box.top; y < box.bottom; y++)
        for (int x = box.left; x < box.right; x++)
            blend(dp_image_at(image, x, y), colour, OPAQUE);
}

enum { LABEL_SIZE = 256 };

/* The font has printable ASCII only, and reads out of bounds for anything else. */
static void keep_printable(const char *text, char out[LABEL_SIZE])
{
    int length = 0;
    for (const uint8_t *at = (const uint8_t *)text; *at && length < LABEL_SIZE - 1; at++) {
        bool continues_character = (*at & 0xc0) == 0x80;
        if (!continues_character)
            out[length++] = (char)(*at == '\n' || (*at >= ' ' && *at <= '~') ? *at : '?');
    }
    out[length] = 0;
}

/* Returns how far the pen moves, in the font's units. */
static int draw_letter(dp_image *image, char letter, int left, int top, int scale, dp_colour ink)
{
    struct {
        float x, y, z;
        uint8_t colour[4];
    } strokes[32][4];
    char text[] = {letter, 0};
    int count = stb_easy_font_print(0, 0, text, NULL, strokes, sizeof strokes);
    for (int i = 0; i < count; i++) {
        dp_window stroke = {left + (int)strokes[i][0].x * scale, top + (int)strokes[i][0].y * scale,
                            left + (int)strokes[i][2].x * scale,
                            top + (int)strokes[i][2].y * scale};
        fill_box(image, stroke, ink);
    }
    return stb_easy_font_width(text);
}

void dp_draw_label(dp_image *image, const char *text, dp_point corner, dp_colour plate)
{
    enum { MARGIN = 3, LINE = 12, LEADING = 4 }; /* in the font's units */
    char letters[LABEL_SIZE];
    keep_printable(text, letters);
    if (!letters[0])
        return;
    int width = stb_easy_font_width(letters) + 2 * MARGIN;
    int height = stb_easy_font_height(letters) - LEADING + 2 * MARGIN;
    int scale = (dp_max(image->width, image->height) + 240) / 440;
    scale = dp_max(1, dp_min(scale, dp_min(image->width / width, image->height / height)));
    width *= scale;
    height *= scale;
    int left = pixel_within(corner.x, 0, image->width - width);
    int top = pixel_within(corner.y - height, 0, image->height - height);
    fill_box(image, (dp_window){left, top, left + width, top + height}, plate);

    bool light_plate = 2 * plate.red + 5 * plate.green + plate.blue > 8 * 128;
    dp_colour ink = light_plate ? (dp_colour){0, 0, 0} : (dp_colour){255, 255, 255};
    int x = MARGIN, y = MARGIN;
    for (const char *at = letters; *at; at++) {
        if (*at == '\n') {
            x = MARGIN;
            y += LINE;
        } else {
            x += draw_letter(image, *at, left + x * scale, top + y * scale, scale, ink);
        }
    }
}
