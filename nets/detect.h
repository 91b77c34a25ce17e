/* What a model makes of a photo: its objects, or its likeliest classes. */
#ifndef DP_DETECT_H
#define DP_DETECT_H

#include "geometry/image.h"
#include "geometry/mask.h"
#include "nets/runner.h"

#define DP_MODELS_OWN_SCORE (-1.0)

typedef struct {
    float x1, y1, x2, y2;
} dp_box;

typedef struct {
    float x, y;
    float score; /* 1 if the model gives none */
} dp_keypoint;

/* Places are in the photo's pixels. A classifier gives an object for each of its likeliest classes,
 * whose box is the part of the photo that it saw. */
typedef struct {
    int class_index;
    float score;
    dp_box box;
    dp_mask mask;           /* without pixels, unless the model is a segmenter */
    dp_keypoint *keypoints; /* as many as the model names; NULL if it has none */
} dp_object;

typedef struct {
    dp_object *items; /* the surest first */
    int count;
} dp_objects;

/* Keeps objects that score above `min_score`. Fails if the network gives NaN or infinity. */
dp_status dp_detect(dp_runner *runner, const dp_image *photo, double min_score, dp_objects *out,
                    dp_error *err);

/* The same in two steps. The first serves any model that takes photos, whatever its role; free the
 * tensor's values afterwards. */
dp_status dp_photo_to_tensor(dp_runner *runner, const dp_image *photo, dp_array *out,
                             dp_error *err);
dp_status dp_detect_in_tensor(dp_runner *runner, const dp_array *tensor, int photo_width,
                              int photo_height, double min_score, dp_objects *out, dp_error *err);

void dp_objects_free(dp_objects *objects);

#endif
