#include "nets/overlay.h"

#include <math.h>

#include "engine/base/fail.h"
#include "geometry/draw.h"

enum { MOST_WITH_FULL_LABELS = 6 };

static dp_colour colour_of(const dp_animal *animal)
{
    return *animal->doubt ? (dp_colour){255, 170, 0} : (dp_colour){0, 200, 110};
}

static dp_point topmost(const dp_outline *outline)
{
    dp_point top = {0, INFINITY};
    for (int i = 0; i < outline->count; i++)
        top = outline->points[i].y < top.y ? outline->points[i] : top;
    return top;
}

/* In a crowd the words would hide the animals, so only the numbers stay. */
static void label(dp_image *photo, const dp_animals *animals, int index,
                  const dp_row_layout *layout)
{
    const dp_animal *animal = &animals->items[index];
    bool roomy = animals->count <= MOST_WITH_FULL_LABELS, named = roomy && animal->kind;
    char text[256];
    int length = snprintf(text, sizeof text, "%d%s%.60s", index + 1, named ? " " : "",
                          named ? animal->kind : "");
    int column = layout->first_estimate;
    if (column < layout->count && isfinite(animal->values[column]))
        snprintf(text + length, sizeof text - (size_t)length, "%s%.60s %.4g", roomy ? "\n" : ":",
                 roomy ? layout->names[column] : "", animal->values[column]);
    if (animal->outline.count)
        dp_draw_label(photo, text, topmost(&animal->outline), colour_of(animal));
}

dp_status dp_overlay_write(dp_image *photo, const dp_animals *animals, const dp_row_layout *layout,
                           FILE *to, dp_error *err)
{
    for (int i = 0; i < animals->count; i++)
        DP_TRY(
            dp_draw_outline(photo, &animals->items[i].outline, colour_of(&animals->items[i]), err));
    for (int i = 0; i < animals->count; i++)
        label(photo, animals, i, layout);
    return dp_image_write(photo, DP_JPEG, to, err);
}
