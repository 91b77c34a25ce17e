#include "geometry/photo/exif.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libexif/exif-data.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"

static int orientation_of(ExifData *exif)
{
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    ExifByteOrder order = exif_data_get_byte_order(exif);
    ExifLong value = 0;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        value = exif_get_short(entry->data, order);
    else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
        value = exif_get_long(entry->data, order);
    return value >= 1 && value <= 8 ? (int)value : DP_UPRIGHT;
}

/* Without the blanks that pad it. */
static dp_exif_text text_of(ExifData *exif, ExifTag tag)
{
    const ExifEntry *entry = exif_data_get_entry(exif, tag);
    dp_exif_text found = {""};
    if (entry && entry->data && entry->format == EXIF_FORMAT_ASCII)
        memcpy(found.text, entry->data,
               entry->size < sizeof found ? entry->size : sizeof found - 1);
    for (size_t end = strlen(found.text); end > 0 && found.text[end - 1] == ' ';)
        found.text[--end] = '\0';
    return found;
}

static dp_exif_text time_of(ExifData *exif)
{
    static const ExifTag TAGS[][3] = {
        {EXIF_TAG_DATE_TIME_ORIGINAL, EXIF_TAG_SUB_SEC_TIME_ORIGINAL,
         EXIF_TAG_OFFSET_TIME_ORIGINAL},
        {EXIF_TAG_DATE_TIME_DIGITIZED, EXIF_TAG_SUB_SEC_TIME_DIGITIZED,
         EXIF_TAG_OFFSET_TIME_DIGITIZED},
        {EXIF_TAG_DATE_TIME, EXIF_TAG_SUB_SEC_TIME, EXIF_TAG_OFFSET_TIME},
    };
    dp_exif_text time = {""};
    for (int i = 0; i < DP_COUNT(TAGS) && !*time.text; i++)
        if (*text_of(exif, TAGS[i][0]).text)
            snprintf(time.text, sizeof time.text, "%.40s.%.9s%.6s", text_of(exif, TAGS[i][0]).text,
                     text_of(exif, TAGS[i][1]).text, text_of(exif, TAGS[i][2]).text);
    return time;
}

dp_status dp_exif_parse(const uint8_t *tiff, size_t size, dp_exif *out, dp_error *err)
{
    uint8_t *block = malloc(sizeof DP_EXIF_MARK + size);
    ExifData *exif = block ? exif_data_new() : NULL;
    if (exif) {
        memcpy(block, DP_EXIF_MARK, sizeof DP_EXIF_MARK);
        memcpy(block + sizeof DP_EXIF_MARK, tiff, size);
        exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
        exif_data_load_data(exif, block, (unsigned)(sizeof DP_EXIF_MARK + size));
        *out = (dp_exif){orientation_of(exif), time_of(exif)};
        exif_data_unref(exif);
    }
    free(block);
    return exif ? DP_OK : dp_out_of_memory(err);
}
