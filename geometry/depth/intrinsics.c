/* A camera's JSON file, as RealSense's, Open3D's and ROS's tools write it. */
#include <string.h>

#include "engine/base/numbers.h"
#include "geometry/depth/depth.h"
#include "geometry/image.h"
#include "geometry/json_file.h"

enum { COEFFICIENTS = 5 };

/* The value under any of the names, which end with NULL, in any letter case. */
static json_t *member(json_t *object, const char *const *names)
{
    const char *key;
    json_t *value;
    for (; *names; names++)
        json_object_foreach (object, key, value)
            if (strcasecmp(key, *names) == 0)
                return value;
    return NULL;
}
#define MEMBER(object, ...) member(object, (const char *const[]){__VA_ARGS__, NULL})

static dp_status read_number(const json_t *value, const char *name, double low, double high,
                             double *out, dp_error *err)
{
    *out = json_number_value(value);
    if (!json_is_number(value))
        return dp_fail(err, DP_BAD_FILE, "it has no number for %s", name);
    if (*out < low || *out > high)
        return dp_fail(err, DP_BAD_FILE, "its %s is not from %d to %d pixels", name, (int)low,
                       (int)high);
    return DP_OK;
}

/* ROS lists the camera's matrix by rows, and Open3D by columns. */
static dp_status read_pinhole(json_t *json, dp_intrinsics *out, dp_error *err)
{
    json_t *matrix = MEMBER(json, "k", "intrinsic_matrix");
    bool listed = json_array_size(matrix) == 9;
    bool by_rows = json_number_value(json_array_get(matrix, 2)) != 0;
    json_t *fx = listed ? json_array_get(matrix, 0) : MEMBER(json, "fx");
    json_t *fy = listed ? json_array_get(matrix, 4) : MEMBER(json, "fy");
    json_t *cx = listed ? json_array_get(matrix, by_rows ? 2 : 6) : MEMBER(json, "cx", "ppx");
    json_t *cy = listed ? json_array_get(matrix, by_rows ? 5 : 7) : MEMBER(json, "cy", "ppy");
    /* A focal length in millimetres, or a centre as a share of the side, is too small for these. */
    int shortest = out->width / 8 + 1, longest = 100 * out->width;
    DP_TRY(read_number(fx, "fx", shortest, longest, &out->fx, err));
    DP_TRY(read_number(fy, "fy", shortest, longest, &out->fy, err));
    DP_TRY(read_number(cx, "cx (or ppx)", 2, out->width, &out->cx, err));
    return read_number(cy, "cy (or ppy)", 2, out->height, &out->cy, err);
}

static dp_status read_lens(json_t *json, dp_intrinsics *out, dp_error *err)
{
    json_t *list = MEMBER(json, "coeffs", "d", "distortion"), *value;
    const char *model = json_string_value(MEMBER(json, "model", "distortion_model"));
    bool known = json_array_size(list) == COEFFICIENTS &&
                 (!model || strcasestr(model, "brown") || strcasestr(model, "plumb_bob"));
    size_t i;
    json_array_foreach (list, i, value) {
        if (!json_is_number(value) || (!known && json_number_value(value) != 0))
            return dp_fail(err, DP_BAD_FILE,
                           "its distortion is not Brown and Conrady's five numbers; undistort the "
                           "photos and give the camera that results");
        if (known)
            out->distortion[i] = json_number_value(value);
    }
    return DP_OK;
}

static dp_status read_camera(json_t *json, dp_intrinsics *out, dp_error *err)
{
    double width, height;
    DP_TRY(read_number(MEMBER(json, "width", "image_width", "w"), "width", 1, DP_IMAGE_MAX_SIDE,
                       &width, err));
    DP_TRY(read_number(MEMBER(json, "height", "image_height", "h"), "height", 1, DP_IMAGE_MAX_SIDE,
                       &height, err));
    *out = (dp_intrinsics){.width = (int)width, .height = (int)height};
    DP_TRY(read_pinhole(json, out, err));
    return read_lens(json, out, err);
}

static dp_status load(const char *path, dp_intrinsics *out, dp_error *err)
{
    json_t *json;
    DP_TRY(dp_json_file_load(path, "it is not JSON", &json, err));
    json_t *inner = MEMBER(json, "color", "colour", "color_intrinsics", "intrinsics");
    dp_status status = read_camera(json_is_object(inner) ? inner : json, out, err);
    json_decref(json);
    return status;
}

dp_status dp_intrinsics_load(const char *path, dp_intrinsics *out, dp_error *err)
{
    dp_status status = load(path, out, err);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}
