/* What a model makes of a photo: its objects, or its likeliest classes. */
#ifndef DP_DETECT_H
#define DP_DETECT_H

#include "geometry/image.h"
#include "geometry/shape/mask.h"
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

/* From now on, of boxes that overlap only the surest is kept, whatever their classes. */
void dp_suppress_across_classes(dp_runner *runner);

/* The one animal that some models look at. What a model does not read must be NULL. */
typedef struct {
    const dp_box *box;   /* for ViTPose; NULL for the whole photo */
    const dp_mask *mask; /* for the centreline network */
    const float *depths; /* for ViTPose with depth: one for each pixel, in any unit; 0 for none */
} dp_subject;

enum { DP_SUBJECT_BOX = 1, DP_SUBJECT_MASK = 2, DP_SUBJECT_DEPTHS = 4 };

/* Fails if these parts, or-ed together, are not those that the model reads. */
dp_status dp_check_subject(const dp_runner *runner, int parts, dp_error *err);

/* As dp_detect, but gives at most one object: the subject's keypoints, or its centreline's mask. */
dp_status dp_examine(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                     double min_score, dp_objects *out, dp_error *err);

/* dp_detect in two steps. The first serves any model that takes photos, whatever its role; free the
 * tensor's values afterwards. The second takes a tensor for each of the model's inputs. */
dp_status dp_photo_to_tensor(dp_runner *runner, const dp_image *photo, dp_array *out,
                             dp_error *err);
dp_status dp_detect_in_tensor(dp_runner *runner, const dp_array *tensor, int photo_width,
                              int photo_height, double min_score, dp_objects *out, dp_error *err);

/* The first of those steps for dp_examine. `out` has a zeroed array for each of the model's inputs;
 * free their values even after a failure. */
dp_status dp_subject_to_tensors(dp_runner *runner, const dp_image *photo, const dp_subject *subject,
                                dp_array *out, dp_error *err);

void dp_objects_free(dp_objects *objects);

#endif
