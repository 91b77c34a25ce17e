#include "regress/photo_names.h"

#include <stdlib.h>
#include <string.h>
#include <unicase.h>
#include <unistr.h>

#include "engine/base/fail.h"
#include "regress/text.h"

const char *const dp_photo_headings[] = {DP_PHOTO_HEADINGS, NULL};

int dp_photo_column(const dp_table *table)
{
    int column = -1;
    for (const char *const *heading = dp_photo_headings; *heading && column < 0; heading++)
        column = dp_table_find(table, *heading);
    return column;
}

/* A Mac spells an accented letter as two, and a sheet as one. NULL without memory. */
static char *fold_name(const char *name)
{
    const uint8_t *bytes = (const uint8_t *)name;
    size_t size = strlen(name) + 1;
    if (u8_check(bytes, size)) /* folding would make all stray bytes alike */
        return strdup(name);
    return (char *)u8_casefold(bytes, size, NULL, UNINORM_NFD, NULL, &size);
}

static void split_name(dp_photo_row *out)
{
    static const char *const pictures[] = {"jpg", "jpeg", "png", "bmp", "gif",  "tif",  "tiff",
                                           "pgm", "ppm",  "tga", "dng", "heic", "webp", NULL};
    char *to = out->folded;
    size_t length = 0;
    for (const char *name = to; *name; name++) {
        char letter = *name == '\\' ? '/' : dp_name_letter(*name);
        if (letter != '/' || (length && to[length - 1] != '/'))
            to[length++] = letter;
    }
    to[length] = '\0';
    while (strncmp(to, "./", 2) == 0)
        to += 2;
    char *dot = strrchr(to, '.');
    bool has_extension = dot && dp_name_among(dot + 1, pictures);
    if (has_extension)
        *dot = '\0';
    out->stem = to;
    out->extension = has_extension ? dot + 1 : "";
}

static int compare_photos(const dp_photo_row *a, const dp_photo_row *b)
{
    int order = strcmp(a->stem, b->stem);
    return order ? order : strcmp(a->extension, b->extension);
}

static int compare_rows(const void *first, const void *second)
{
    const dp_photo_row *a = first, *b = second;
    int order = compare_photos(a, b);
    if (!order)
        order = strcmp(a->id, b->id);
    return order ? order : a->row - b->row;
}

/* From `total` rows that have their names and ids. */
static dp_status sort_rows(dp_photos *out, int total, dp_error *err)
{
    if (!(out->photos = calloc(total + 1, sizeof *out->photos)))
        return dp_out_of_memory(err);
    for (const dp_photo_row *row = out->rows; row < out->rows + total; row++) {
        if (!*row->name)
            continue;
        dp_photo_row *named = &out->rows[out->row_count++];
        *named = *row;
        if (!(named->folded = fold_name(named->name)))
            return dp_out_of_memory(err);
        split_name(named);
    }
    qsort(out->rows, out->row_count, sizeof *out->rows, compare_rows);
    for (int i = 0; i < out->row_count; i++) {
        if (i == 0 || compare_photos(&out->rows[i - 1], &out->rows[i]) != 0)
            out->photos[out->count++].rows = &out->rows[i];
        out->photos[out->count - 1].count++;
    }
    return DP_OK;
}

dp_status dp_photos_list(const dp_table *table, dp_photos *out, dp_error *err)
{
    *out = (dp_photos){table, .rows = calloc(table->rows + 1, sizeof *out->rows)};
    int names = dp_photo_column(table), ids = dp_table_find(table, "id");
    if (names < 0)
        return dp_table_lacks(table, dp_photo_headings[0], err);
    for (int row = 0; out->rows && row < table->rows; row++)
        out->rows[row] = (dp_photo_row){
            .name = dp_table_text(table, row, names), dp_table_text(table, row, ids), row};
    return out->rows ? sort_rows(out, table->rows, err) : dp_out_of_memory(err);
}

dp_status dp_photos_of_files(const char *const *paths, int count, dp_photos *out, dp_error *err)
{
    *out = (dp_photos){.rows = calloc((size_t)count + 1, sizeof *out->rows)};
    for (int row = 0; out->rows && row < count; row++)
        out->rows[row] = (dp_photo_row){.name = paths[row], "", row};
    return out->rows ? sort_rows(out, count, err) : dp_out_of_memory(err);
}

void dp_photos_clear(dp_photos *photos)
{
    for (int i = 0; i < photos->row_count; i++)
        free(photos->rows[i].folded);
    free(photos->photos);
    free(photos->rows);
}

static int first_from(const dp_photos *photos, const char *stem)
{
    int low = 0, high = photos->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (strcmp(photos->photos[middle].rows->stem, stem) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static dp_status fits_two(const dp_photos *own, const dp_photo *photo, const dp_photos *others,
                          const dp_photo *second, dp_error *err)
{
    dp_error_set(err, "'%s' fits both '%s' and '%s' in %s; give folder and extension",
                 photo->rows->name, photo->twin->rows->name, second->rows->name,
                 others->table ? others->table->name : "the photos");
    if (own->table)
        dp_error_prefix(err, "%s: line %d", own->table->name,
                        dp_table_line(own->table, photo->rows->row));
    return DP_BAD_DATA;
}

/* Pairs `photo` with the photo of `others` that is called `stem`, a tail of its own stem. */
static dp_status pair_as(const dp_photos *own, dp_photo *photo, const char *stem, dp_photos *others,
                         dp_error *err)
{
    bool whole = stem == photo->rows->stem;
    for (int i = first_from(others, stem); i < others->count; i++) {
        dp_photo *other = &others->photos[i];
        const char *ending = photo->rows->extension, *other_ending = other->rows->extension;
        if (strcmp(other->rows->stem, stem) != 0)
            break;
        if ((*ending && *other_ending && strcmp(ending, other_ending) != 0) ||
            (!whole && (photo->same_folders || other->same_folders)))
            continue;
        if (photo->twin)
            return fits_two(own, photo, others, other, err);
        if (other->twin)
            return fits_two(others, other, own, photo, err);
        photo->twin = other;
        other->twin = photo;
        photo->same_folders = other->same_folders = whole;
    }
    return DP_OK;
}

static dp_status pair_by_tails(dp_photos *own, dp_photos *others, dp_error *err)
{
    for (dp_photo *photo = own->photos; photo < own->photos + own->count; photo++)
        for (const char *at = strchr(photo->rows->stem, '/'); at; at = strchr(at + 1, '/'))
            DP_TRY(pair_as(own, photo, at + 1, others, err));
    return DP_OK;
}

dp_status dp_photos_pair(dp_photos *a, dp_photos *b, dp_error *err)
{
    for (dp_photo *photo = a->photos; photo < a->photos + a->count; photo++)
        DP_TRY(pair_as(a, photo, photo->rows->stem, b, err));
    DP_TRY(pair_by_tails(a, b, err));
    return pair_by_tails(b, a, err);
}
