/* The pictures in a `measure` report: the more animals, the smaller, so that it can be mailed. */
#include <stdlib.h>

#include "engine/base/numbers.h"
#include "tools/cli/common/json_lines.h"
#include "tools/cli/measure/report.h"

/* In pixels. The photos of a batch share IN_ALL equally, and a photo's animals its share. */
enum { IN_ALL = 24000000, SMALLEST = 56 * 42, LEGIBLE = 320 * 240, LARGEST = 480 * 360 };

static json_t *as_base64(const uint8_t *bytes, size_t size)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = malloc(size / 3 * 4 + 4), *end = text;
    if (!text)
        return NULL;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *end++ = (char)(at + i <= size ? DIGITS[bits >> (18 - 6 * i) & 63] : '=');
    }
    json_t *string = json_stringn_nocheck(text, (size_t)(end - text));
    free(text);
    return string;
}

static json_t *portrait(const dp_image *photo, const dp_animal *animal, const dp_row_layout *layout,
                        int pixels)
{
    char *jpeg = NULL;
    size_t size = 0;
    FILE *to = open_memstream(&jpeg, &size);
    if (!to)
        return NULL;
    bool drawn = dp_portrait_write(photo, animal, layout, pixels, to, NULL) == DP_OK;
    json_t *text = fclose(to) == 0 && drawn && jpeg ? as_base64((uint8_t *)jpeg, size) : NULL;
    free(jpeg);
    return text;
}

/* A row that needs a look has a legible picture as well, in case there are few such rows. */
json_t *cli_report_pictures(const cli_report *report, const dp_image *photo,
                            const dp_animals *animals)
{
    const dp_row_layout *layout = report->table->layout;
    int rows = dp_max(animals->count, 1);
    int pixels = dp_clamp(IN_ALL / dp_max(report->photo_count, 1) / rows, SMALLEST, LARGEST);
    json_t *pictures = json_array();
    for (int i = 0; i < rows; i++) {
        const dp_animal *animal = animals->count ? &animals->items[i] : NULL;
        json_t *sizes = json_array();
        cli_json_append(&sizes, portrait(photo, animal, layout, pixels));
        if ((!animal || *animal->doubt) && pixels < LEGIBLE)
            cli_json_append(&sizes, portrait(photo, animal, layout, LEGIBLE));
        cli_json_append(&pictures, sizes);
    }
    return pictures;
}
