/* What a model holds, for the code that puts it to use. */
#ifndef DP_CONTENTS_H
#define DP_CONTENTS_H

#include "weights/model.h"
#include "weights/safetensors.h"

enum { DP_PAD_TO_SIZE, DP_PAD_TO_STEP };

/* The photo is scaled to fit the model's size, centred and padded. */
typedef struct {
    int padding, pad_value, bgr;
    float levels[3][256]; /* what each byte becomes, for each of the network's channels */
} dp_preprocessing;

/* A segmenter's outputs are these for each level, and then its prototypes. */
enum { DP_SCORES, DP_BOXES, DP_COEFFICIENTS, DP_OUTPUTS_PER_LEVEL };

typedef struct {
    int levels, max_objects, class_agnostic;
    double min_score, max_overlap;
} dp_postprocessing;

struct dp_model {
    dp_model_info info;
    dp_graph graph;
    dp_preprocessing photo;
    dp_postprocessing head;

    dp_safetensors file;
    json_t *description;
    const char **class_names;
    char hash[17];
};

/* Reads the role and what goes with it, once the graph is there. */
dp_status dp_role_read(dp_model *model, dp_error *err);

/* Checks that a graph's tensors at one size are what its role expects. */
struct dp_step;
dp_status dp_role_check(const dp_model *model, const struct dp_step *steps, int height, int width,
                        dp_error *err);

#endif
