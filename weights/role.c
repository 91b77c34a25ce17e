/* What a model is for: its class names, pre-processing and post-processing. */
#include <math.h>
#include <stdlib.h>

#include "engine/shapes.h"
#include "weights/contents.h"
#include "weights/fields.h"

static const char *const ROLES[] = {"tensors", "segmenter", NULL};

static dp_status read_class_names(dp_model *model, dp_error *err)
{
    const json_t *names = json_object_get(model->description, "classes");
    size_t count = json_array_size(names);
    if (!(model->class_names = calloc(count + 1, sizeof *model->class_names)))
        return dp_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!(model->class_names[i] = json_string_value(json_array_get(names, i))))
            return dp_fail(err, DP_BAD_FILE, "class %zu has no name", i);
    model->info.class_names = model->class_names;
    model->info.class_count = (int)count;
    return DP_OK;
}

static dp_status read_preprocessing(json_t *object, dp_preprocessing *out, dp_error *err)
{
    static const char *const PADDINGS[] = {"size", "step", NULL};
    const dp_integer_field pad_value = {"pad_value", &out->pad_value, 0, .high = 255};
    double mean[3], deviation[3];
    DP_TRY(dp_unpack(object, err, "{s:[FFF!], s:[FFF!], s:b}", "mean", mean, mean + 1, mean + 2,
                     "deviation", deviation, deviation + 1, deviation + 2, "bgr", &out->bgr));
    DP_TRY(dp_read_choice(object, "pad_to", PADDINGS, &out->padding, err));
    DP_TRY(dp_read_integers(object, &pad_value, 1, err));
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
    const dp_integer_field most = {"max_objects", &out->max_objects, 1, .high = 10000};
    DP_TRY(dp_unpack(object, err, "{s:F, s:F, s:b}", "min_score", &out->min_score, "max_overlap",
                     &out->max_overlap, "class_agnostic", &out->class_agnostic));
    DP_TRY(dp_read_integers(object, &most, 1, err));
    if (out->min_score < 0 || out->min_score > 1 || out->max_overlap < 0 || out->max_overlap > 1 ||
        !out->max_objects)
        return dp_fail(err, DP_BAD_FILE, "a threshold is missing or out of range");
    return DP_OK;
}

static bool is_whole_fraction(const dp_tensor *map, int height, int width)
{
    return height % map->h == 0 && width == height / map->h * (int64_t)map->w;
}

dp_status dp_role_check(const dp_model *model, const dp_step *steps, int height, int width,
                        dp_error *err)
{
    const dp_graph *graph = &model->graph;
    if (model->info.role == DP_PLAIN_TENSORS)
        return DP_OK;
    if (graph->input_count != 1 ||
        !dp_same_shape(&steps[graph->inputs[0].node].out, &(dp_tensor){height, width, .c = 3}))
        return dp_fail(err, DP_BAD_FILE, "its input is not one colour photo");

    const dp_tensor *prototypes = &steps[graph->outputs[graph->output_count - 1].node].out;
    bool fits = model->head.levels > 0 && graph->output_count % DP_OUTPUTS_PER_LEVEL == 1 &&
                is_whole_fraction(prototypes, height, width);
    for (int level = 0; fits && level < model->head.levels; level++) {
        const dp_port *ports = &graph->outputs[level * DP_OUTPUTS_PER_LEVEL];
        const dp_tensor *boxes = &steps[ports[DP_BOXES].node].out;
        dp_tensor scores = {boxes->h, boxes->w, .c = model->info.class_count};
        dp_tensor coefficients = {boxes->h, boxes->w, .c = prototypes->c};
        fits = boxes->c % 4 == 0 && is_whole_fraction(boxes, height, width) &&
               ports[DP_SCORES].demand == DP_EVERYWHERE &&
               dp_same_shape(&steps[ports[DP_SCORES].node].out, &scores) &&
               dp_same_shape(&steps[ports[DP_COEFFICIENTS].node].out, &coefficients);
    }
    return fits ? DP_OK
                : dp_fail(err, DP_BAD_FILE, "its outputs are not a segmenter's for %d classes",
                          model->info.class_count);
}

dp_status dp_role_read(dp_model *model, dp_error *err)
{
    int role = DP_PLAIN_TENSORS;
    model->info.note = "";
    DP_TRY(dp_unpack(model->description, err, "{s?s}", "note", &model->info.note));
    DP_TRY(dp_read_choice(model->description, "role", ROLES, &role, err));
    DP_TRY(read_class_names(model, err));
    model->info.role = role;
    model->info.role_name = ROLES[role];
    if (role == DP_PLAIN_TENSORS)
        return DP_OK;

    const dp_graph *graph = &model->graph;
    if (read_preprocessing(json_object_get(model->description, "photo"), &model->photo, err))
        return dp_fail_in(err, DP_BAD_FILE, "photo");
    if (read_postprocessing(json_object_get(model->description, "head"), &model->head, err))
        return dp_fail_in(err, DP_BAD_FILE, "head");
    model->head.levels = graph->output_count / DP_OUTPUTS_PER_LEVEL;

    dp_shapes shapes;
    DP_TRY(dp_shapes_infer(graph, graph->height, graph->width, &shapes, err));
    dp_status status = dp_role_check(model, shapes.steps, graph->height, graph->width, err);
    free(shapes.steps);
    return status;
}
