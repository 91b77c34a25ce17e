/* A calibration as a JSON file. */
#include <string.h>

#include "geometry/json_file.h"
#include "geometry/scale/scale.h"
#include "geometry/shape/plane.h"

static const char FORMAT[] = "decapod-calibration";

static json_t *plate_json(const dp_scale *scale)
{
    json_t *corners = json_array(), *rows = json_array();
    int failed = 0;
    for (const dp_point *at = scale->corners; at < scale->corners + 4; at++)
        failed |= json_array_append_new(corners, json_pack("[ff]", at->x, at->y));
    for (const double(*row)[3] = scale->homography; row < scale->homography + 3; row++)
        failed |= json_array_append_new(rows, json_pack("[fff]", (*row)[0], (*row)[1], (*row)[2]));
    json_t *plate = failed ? NULL : json_pack("{s:O, s:O}", "corners", corners, "homography", rows);
    json_decref(corners);
    json_decref(rows);
    return plate;
}

dp_status dp_scale_write(const dp_scale *scale, FILE *to, dp_error *err)
{
    json_t *json = json_pack("{s:s, s:i, s:i, s:i, s:f, s:o}", "format", FORMAT, "version",
                             DP_CALIBRATION_FORMAT, "image_width", scale->image_width,
                             "image_height", scale->image_height, "mm_per_px", scale->mm_per_px,
                             "plate", scale->has_plate ? plate_json(scale) : json_null());
    bool written = json && json_dumpf(json, to, JSON_INDENT(1)) == 0 && fputc('\n', to) != EOF;
    json_decref(json);
    return written || ferror(to) ? DP_OK : dp_out_of_memory(err);
}

/* The homography must take the corners to a square. */
static bool read_plate(json_t *plate, dp_scale *out)
{
    json_t *corners = json_object_get(plate, "corners"),
           *rows = json_object_get(plate, "homography");
    int failed = 0;
    for (int i = 0; i < 4; i++)
        failed |= json_unpack(json_array_get(corners, i), "[FF!]", &out->corners[i].x,
                              &out->corners[i].y);
    for (int i = 0; i < 3; i++) {
        double *row = out->homography[i];
        failed |= json_unpack(json_array_get(rows, i), "[FFF!]", row, row + 1, row + 2);
    }
    out->has_plate = true;
    for (int i = 0; i < 4; i++) {
        dp_point turned = dp_across(dp_scale_map(out, out->corners[i]));
        dp_point miss = dp_minus(dp_scale_map(out, out->corners[(i + 1) % 4]), turned);
        failed |= !(dp_length(miss) < 1e-4 * dp_length(turned));
    }
    return !failed;
}

static dp_status read_scale(json_t *json, dp_scale *out, dp_error *err)
{
    const char *format;
    json_int_t version, width, height;
    json_t *plate;
    if (json_unpack(json, "{s:s, s:I}", "format", &format, "version", &version) != 0 ||
        strcmp(format, FORMAT) != 0)
        return dp_fail(err, DP_BAD_FILE, "not a calibration; `decapod calibrate` makes one");
    if (version != DP_CALIBRATION_FORMAT)
        return dp_fail(err, DP_BAD_FILE,
                       "it has format version %lld; this decapod reads version %d",
                       (long long)version, DP_CALIBRATION_FORMAT);
    if (json_unpack(json, "{s:I, s:I, s:F, s:o}", "image_width", &width, "image_height", &height,
                    "mm_per_px", &out->mm_per_px, "plate", &plate) != 0 ||
        width < 0 || width > DP_IMAGE_MAX_SIDE || height < 0 || height > DP_IMAGE_MAX_SIDE ||
        out->mm_per_px <= 0 || (!json_is_null(plate) && !read_plate(plate, out)))
        return dp_fail(err, DP_BAD_FILE, "the calibration is damaged");
    out->image_width = (int)width;
    out->image_height = (int)height;
    return DP_OK;
}

dp_status dp_scale_load(const char *path, dp_scale *out, dp_error *err)
{
    *out = (dp_scale){0};
    json_t *json;
    dp_status status = dp_json_file_load(path, "not a calibration", &json, err);
    if (status == DP_OK)
        status = read_scale(json, out, err);
    json_decref(json);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}
