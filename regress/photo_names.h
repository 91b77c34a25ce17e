/* Which rows of a table are about which photo, and which photos of two tables are the same. */
#ifndef DP_PHOTO_NAMES_H
#define DP_PHOTO_NAMES_H

#include "regress/table.h"

typedef struct {
    const char *stem;      /* folders and name, in lower case with forward slashes */
    const char *extension; /* empty unless it is a picture's */
    const char *name, *id; /* as given */
    int row;
    char *folded; /* holds the stem and the extension */
} dp_photo_row;

typedef struct dp_photo {
    const dp_photo_row *rows; /* in the order of their ids */
    int count;
    const struct dp_photo *twin; /* in the other table, or NULL */
    bool same_folders;           /* the twin's name gives no more and no fewer folders */
} dp_photo;

typedef struct {
    const dp_table *table; /* NULL for a list of files */
    int count;
    dp_photo *photos;
    int row_count;
    dp_photo_row *rows;
} dp_photos;

/* The headings of a column of photo names; the array ends with NULL. */
#define DP_PHOTO_HEADINGS "image", "photo", "file", "filename"
extern const char *const dp_photo_headings[];

/* The table's column of photo names, or -1. */
int dp_photo_column(const dp_table *table);

/* The caller clears `out`, even after a failure. */
dp_status dp_photos_list(const dp_table *table, dp_photos *out, dp_error *err);
dp_status dp_photos_of_files(const char *const *paths, int count, dp_photos *out, dp_error *err);
void dp_photos_clear(dp_photos *photos);

/* Sets the twins. A name may leave off folders and extension, unless it then fits two photos. */
dp_status dp_photos_pair(dp_photos *a, dp_photos *b, dp_error *err);

#endif
