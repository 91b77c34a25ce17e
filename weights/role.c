/* What a model is for: its names, pre-processing and post-processing. */
#include <math.h>
#include <stdlib.h>

#include "weights/contents.h"
#include "weights/fields.h"

enum { MOST_CLASSES = 100000, MOST_KEYPOINTS = 1000, MOST_RESIZE = 16384 };

static const char *const ROLES[] = {"tensors",    "segmenter", "detector", "pose",
                                    "classifier", "tracer",    NULL};

static dp_status read_names(const json_t *description, const char *key, int most, const char ***out,
                            int *count, dp_error *err)
{
    const json_t *names = json_object_get(description, key);
    if (json_array_size(names) > (size_t)most)
        return dp_fail(err, DP_BAD_FILE, "it has over %d %s", most, key);
    *count = (int)json_array_size(names);
    if (!(*out = calloc((size_t)*count + 1, sizeof **out)))
        return dp_out_of_memory(err);
    for (int i = 0; i < *count; i++)
        if (!((*out)[i] = json_string_value(json_array_get(names, (size_t)i))))
            return dp_fail(err, DP_BAD_FILE, "number %d of its %s has no name", i, key);
    return DP_OK;
}

static dp_status read_preprocessing(json_t *object, dp_preprocessing *out, dp_error *err)
{
    static const char *const FITS[] = {"letterbox",    "top-left", "stretch",
                                       "shorter-side", "none",     NULL};
    static const char *const FILTERS[] = {"opencv-linear", "pillow-bilinear", "pillow-bicubic",
                                          NULL};
    static const char *const PADDINGS[] = {"size", "step", NULL};
    static const char *const ROUNDINGS[] = {"even", "down", NULL};
    const dp_integer_field numbers[] = {{"pad_value", &out->pad_value, 0, .high = 255},
                                        {"resize", out->resize, 1, MOST_RESIZE, .most = 2}};
    double mean[3], deviation[3];
    DP_TRY(dp_unpack(object, err, "{s:[FFF!], s:[FFF!], s:b}", "mean", mean, mean + 1, mean + 2,
                     "deviation", deviation, deviation + 1, deviation + 2, "bgr", &out->bgr));
    DP_TRY(dp_read_choice(object, "fit", FITS, &out->fit, err));
    DP_TRY(dp_read_choice(object, "filter", FILTERS, &out->filter, err));
    DP_TRY(dp_read_choice(object, "pad_to", PADDINGS, &out->pads_to_step, err));
    DP_TRY(dp_read_choice(object, "crop_rounding", ROUNDINGS, &out->crop_rounds_down, err));
    DP_TRY(dp_read_integers(object, numbers, DP_COUNT(numbers), err));
    for (int c = 0; c < 3; c++) {
        if (!(fabs(mean[c]) <= 1e6 && deviation[c] >= 1e-6))
            return dp_fail(err, DP_BAD_FILE, "its mean or deviation is out of range");
        for (int byte = 0; byte < 256; byte++)
            out->levels[c][byte] = (float)((byte - mean[c]) / deviation[c]);
    }
    return DP_OK;
}

static dp_status read_postprocessing(json_t *object, dp_postprocessing *out, dp_error *err)
{
    *out = (dp_postprocessing){"yolo", object, .max_overlap = 1, .max_mask_overlap = 1};
    const dp_integer_field most = {"max_objects", &out->max_objects, 1, .high = 10000};
    DP_TRY(dp_unpack(object, err, "{s?s, s:F, s?F, s?F, s?b}", "kind", &out->kind, "min_score",
                     &out->min_score, "max_overlap", &out->max_overlap, "max_mask_overlap",
                     &out->max_mask_overlap, "class_agnostic", &out->class_agnostic));
    DP_TRY(dp_read_integers(object, &most, 1, err));
    if (out->min_score < 0 || out->min_score > 1 || out->max_overlap < 0 || out->max_overlap > 1 ||
        out->max_mask_overlap < 0 || out->max_mask_overlap > 1 || !out->max_objects)
        return dp_fail(err, DP_BAD_FILE, "a threshold is missing or out of range");
    return DP_OK;
}

dp_status dp_role_read(dp_model *model, dp_error *err)
{
    json_t *description = model->description, *photo = json_object_get(description, "photo");
    dp_model_info *info = &model->info;
    int role = DP_PLAIN_TENSORS;
    info->note = info->int8_report = "";
    DP_TRY(dp_unpack(description, err, "{s?s, s?s}", "note", &info->note, "int8_report",
                     &info->int8_report));
    DP_TRY(dp_read_choice(description, "role", ROLES, &role, err));
    DP_TRY(read_names(description, "classes", MOST_CLASSES, &model->class_names, &info->class_count,
                      err));
    DP_TRY(read_names(description, "keypoints", MOST_KEYPOINTS, &model->keypoint_names,
                      &info->keypoint_count, err));
    info->role = role;
    info->role_name = ROLES[role];
    info->class_names = model->class_names;
    info->keypoint_names = model->keypoint_names;
    info->takes_photos = photo != NULL;

    model->photo = (dp_preprocessing){.resize = {info->height, info->width}};
    if (photo && read_preprocessing(photo, &model->photo, err))
        return dp_fail_in(err, DP_BAD_FILE, "photo");
    if (role != DP_PLAIN_TENSORS &&
        read_postprocessing(json_object_get(description, "head"), &model->head, err))
        return dp_fail_in(err, DP_BAD_FILE, "head");
    return DP_OK;
}
