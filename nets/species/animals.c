/* The list of animals that a species' pipeline fills. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "geometry/shape/plane.h"
#include "nets/species/species.h"

dp_status dp_animals_reserve(dp_animals *animals, int count, dp_error *err)
{
    if (!(animals->items = calloc((size_t)count + 1, sizeof *animals->items)))
        return dp_out_of_memory(err);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < DP_MAX_COLUMNS; k++)
            animals->items[i].values[k] = NAN;
    return DP_OK;
}

void dp_animals_free(dp_animals *animals)
{
    for (int i = 0; i < animals->count; i++)
        dp_figure_free(&animals->items[i].figure);
    free(animals->items);
    *animals = (dp_animals){0};
}

void dp_doubt(dp_animal *animal, const char *format, ...)
{
    char reason[sizeof animal->doubt];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    size_t used = strlen(animal->doubt);
    if (snprintf(animal->doubt + used, sizeof reason - used, "%s%s", used ? "; " : "", reason) < 0)
        animal->doubt[used] = '\0';
}

dp_status dp_figure_reserve(dp_figure *figure, int count, dp_error *err)
{
    if (!(figure->points = malloc(((size_t)count + 1) * sizeof *figure->points)))
        return dp_out_of_memory(err);
    for (figure->point_count = 0; figure->point_count < count;)
        figure->points[figure->point_count++] = (dp_point){NAN, NAN};
    return DP_OK;
}

void dp_figure_free(dp_figure *figure)
{
    dp_outline_free(&figure->outline);
    free(figure->points);
    *figure = (dp_figure){0};
}

void dp_span_lengths(const dp_figure *figure, const int (*spans)[2], int count, double *lengths)
{
    for (int i = 0; i < count && figure->point_count; i++)
        lengths[i] = dp_length(dp_minus(figure->points[spans[i][0]], figure->points[spans[i][1]]));
}
