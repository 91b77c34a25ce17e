#include "nets/overlay.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "geometry/photo/draw.h"
#include "geometry/resize/antialias.h"
#include "geometry/shape/plane.h"
#include "regress/text.h"

enum { MOST_WITH_FULL_LABELS = 6 };
static const dp_colour PLATE = {40, 110, 255}, MARK = {255, 40, 200};

static dp_colour colour_of(const dp_animal *animal)
{
    return *animal->doubt ? (dp_colour){255, 170, 0} : (dp_colour){0, 200, 110};
}

static dp_point topmost(const dp_point *points, int count, dp_point top)
{
    for (int i = 0; i < count; i++)
        top = points[i].y < top.y ? points[i] : top;
    return top;
}

static dp_status draw_animal(dp_image *photo, const dp_animal *animal, const dp_row_layout *layout,
                             dp_error *err)
{
    const dp_point *points = animal->figure.points;
    DP_TRY(dp_draw_outline(photo, &animal->figure.outline, colour_of(animal), err));
    if (!layout->spans)
        return dp_draw_line(photo, points, animal->figure.point_count, MARK, err);
    for (int i = 0; i < layout->span_count && animal->figure.point_count; i++) {
        dp_point ends[] = {points[layout->spans[i][0]], points[layout->spans[i][1]]};
        if (!isnan(ends[0].x + ends[1].x))
            DP_TRY(dp_draw_line(photo, ends, 2, colour_of(animal), err));
    }
    for (int i = 0; i < animal->figure.point_count; i++)
        if (!isnan(points[i].x))
            DP_TRY(dp_draw_dot(photo, points[i], MARK, err));
    return DP_OK;
}

/* In a crowd the words would hide the animals, so only the numbers stay. */
static void label(dp_image *photo, const dp_animals *animals, int index,
                  const dp_row_layout *layout)
{
    const dp_animal *animal = &animals->items[index];
    const dp_figure *figure = &animal->figure;
    bool roomy = animals->count <= MOST_WITH_FULL_LABELS;
    char text[512];
    int length = snprintf(text, sizeof text, "%d", index + 1), column = layout->headline;
    for (int i = 0; i < DP_MAX_KINDS && roomy; i++)
        if (layout->kinds[i] && animal->kinds[i])
            length += snprintf(text + length, sizeof text - length, " %.60s", animal->kinds[i]);
    if (isfinite(animal->values[column]))
        snprintf(text + length, sizeof text - length, "%s%.60s %s", roomy ? "\n" : ":",
                 roomy ? layout->names[column] : "",
                 dp_print_number(animal->values[column], 4).text);
    dp_point top = topmost(figure->outline.points, figure->outline.count, (dp_point){0, INFINITY});
    top = topmost(figure->points, figure->point_count, top);
    if (isfinite(top.y))
        dp_draw_label(photo, text, (dp_point){top.x, top.y - photo->height / 80.0},
                      colour_of(animal));
}

dp_status dp_overlay_write(dp_image *photo, const dp_animals *animals, const dp_row_layout *layout,
                           FILE *to, dp_error *err)
{
    const dp_point *corner = animals->scale.corners;
    dp_point rim[] = {corner[0], corner[1], corner[2], corner[3], corner[0]};
    DP_TRY(dp_draw_line(photo, rim, animals->scale.has_plate ? 5 : 0, PLATE, err));
    for (int i = 0; i < animals->count; i++)
        DP_TRY(draw_animal(photo, &animals->items[i], layout, err));
    for (int i = 0; i < animals->count; i++)
        label(photo, animals, i, layout);
    return dp_image_write(photo, DP_JPEG, to, err);
}

static dp_point point_of(const dp_figure *figure, int index)
{
    int past = index - figure->outline.count;
    return past < 0 ? figure->outline.points[index] : figure->points[past];
}

/* The figure with a margin, in a window of 4 by 3 as far as the photo allows. */
static dp_window window_round(const dp_figure *figure, const dp_image *photo)
{
    dp_point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (int i = 0; i < figure->outline.count + figure->point_count; i++) {
        dp_point at = point_of(figure, i);
        if (isfinite(at.x + at.y)) {
            low = (dp_point){dp_fmin(low.x, at.x), dp_fmin(low.y, at.y)};
            high = (dp_point){dp_fmax(high.x, at.x), dp_fmax(high.y, at.y)};
        }
    }
    if (low.x > high.x)
        return (dp_window){0, 0, photo->width, photo->height};
    double margin = figure->outline.count ? 1.2 : 1.5; /* points lie well within an animal */
    double unit = margin * dp_fmax(dp_fmax((high.x - low.x) / 4, (high.y - low.y) / 3), 8);
    int width = (int)dp_fmin(4 * unit, photo->width),
        height = (int)dp_fmin(3 * unit, photo->height);
    int left = (int)dp_between((low.x + high.x - width) / 2, 0, photo->width - width);
    int top = (int)dp_between((low.y + high.y - height) / 2, 0, photo->height - height);
    return (dp_window){left, top, left + width, top + height};
}

/* Draws on a picture that shows `seen` of the animal's photo. */
static dp_status draw_within(dp_image *picture, dp_window seen, dp_animal animal,
                             const dp_row_layout *layout, dp_error *err)
{
    dp_figure *figure = &animal.figure;
    int count = figure->outline.count + figure->point_count;
    dp_point *moved = calloc((size_t)count + 1, sizeof *moved);
    if (!moved)
        return dp_out_of_memory(err);
    for (int i = 0; i < count; i++) {
        dp_point at = point_of(figure, i);
        moved[i] = (dp_point){(at.x - seen.left) * picture->width / (seen.right - seen.left),
                              (at.y - seen.top) * picture->height / (seen.bottom - seen.top)};
    }
    figure->outline.points = moved;
    figure->points = moved + figure->outline.count;
    dp_status status = draw_animal(picture, &animal, layout, err);
    free(moved);
    return status;
}

dp_status dp_portrait_write(const dp_image *photo, const dp_animal *animal,
                            const dp_row_layout *layout, int pixels, FILE *to, dp_error *err)
{
    dp_window seen = window_round(animal ? &animal->figure : &(dp_figure){0}, photo);
    dp_image picture, part = {seen.right - seen.left, seen.bottom - seen.top, photo->stride,
                              dp_image_at(photo, seen.left, seen.top)};
    double zoom = sqrt(dp_between(pixels / (double)dp_window_area(seen), 0, 1));
    int width = dp_max((int)(zoom * part.width), 1), height = dp_max((int)(zoom * part.height), 1);
    dp_status status = dp_antialias(&part, &(dp_letterbox){width, height, 0, 0, width, height},
                                    false, 1, &picture, err);
    if (status == DP_OK && animal)
        status = draw_within(&picture, seen, *animal, layout, err);
    if (status == DP_OK)
        status = dp_image_write(&picture, DP_SMALL_JPEG, to, err);
    dp_image_free(&picture);
    return status;
}
