/* What a model holds, for the code that puts it to use. */
#ifndef DP_CONTENTS_H
#define DP_CONTENTS_H

#include "weights/model.h"
#include "weights/safetensors.h"

enum { DP_OPENCV_LINEAR, DP_PILLOW_BILINEAR, DP_PILLOW_BICUBIC };

/* How a photo becomes the network's input. */
typedef struct {
    int fit; /* in the order of geometry/resize/placement.h, which explains the next two as well */
    int resize[2], crop_rounds_down;
    int filter, pads_to_step, pad_value, bgr;
    float levels[3][256]; /* what each byte becomes, for each of the network's channels */
} dp_preprocessing;

typedef struct {
    const char *kind; /* with the role, picks the head */
    json_t *fields;   /* all of them, for a head that has its own */
    int max_objects, class_agnostic;
    double min_score, max_overlap, max_mask_overlap;
} dp_postprocessing;

struct dp_model {
    dp_model_info info;
    dp_graph graph;
    dp_preprocessing photo;
    dp_postprocessing head;

    dp_safetensors file;
    json_t *description;
    const char **class_names, **keypoint_names;
    char hash[17];
};

/* Reads the role and what goes with it, once the graph is there. */
dp_status dp_role_read(dp_model *model, dp_error *err);

#endif
