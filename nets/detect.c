#include "nets/detect.h"

#include <stdlib.h>

#include "engine/exchange.h"
#include "nets/heads/segment.h"

static dp_status check_request(const dp_runner *runner, int width, int height, dp_error *err)
{
    if (runner->model->info.role != DP_SEGMENTER)
        return dp_fail(err, DP_BAD_ARGUMENT, "the model takes raw tensors, not photos");
    if (!dp_within(width - 1, DP_IMAGE_MAX_SIDE) || !dp_within(height - 1, DP_IMAGE_MAX_SIDE))
        return dp_fail(err, DP_BAD_ARGUMENT, "a photo cannot be %dx%d", width, height);
    return DP_OK;
}

static dp_status take_photo(dp_runner *runner, const dp_image *photo, dp_framing *framing,
                            dp_error *err)
{
    DP_TRY(check_request(runner, photo->width, photo->height, err));
    const dp_graph *graph = &runner->model->graph;
    const dp_preprocessing *rules = &runner->model->photo;
    dp_letterbox box = dp_letterbox_fit(photo->width, photo->height, graph->width, graph->height,
                                        rules->padding == DP_PAD_TO_STEP ? graph->size_step : 0);
    *framing = (dp_framing){box, photo->width, photo->height};
    DP_TRY(dp_runner_resize(runner, box.canvas_height, box.canvas_width, err));

    const dp_tensor *input = dp_context_input(runner->context, 0);
    dp_stage_begin(&runner->trace, "letterbox");
    dp_status status =
        dp_letterbox_fill(photo, &box, (uint8_t)rules->pad_value, rules->levels, rules->bgr,
                          input->data, dp_context_settings(runner->context)->threads, err);
    dp_stage_end(&runner->trace, "letterbox", input->data, dp_elements(input) * sizeof(float));
    return status;
}

dp_status dp_detect(dp_runner *runner, const dp_image *photo, double min_score, dp_objects *out,
                    dp_error *err)
{
    *out = (dp_objects){0};
    dp_framing framing;
    DP_TRY(take_photo(runner, photo, &framing, err));
    return dp_segment(runner, &framing, min_score, out, err);
}

dp_status dp_photo_to_tensor(dp_runner *runner, const dp_image *photo, dp_array *out, dp_error *err)
{
    *out = (dp_array){0};
    dp_framing framing;
    DP_TRY(take_photo(runner, photo, &framing, err));
    *out = dp_runner_input(runner, 0);
    if (!(out->values = malloc(dp_array_count(out) * sizeof *out->values)))
        return dp_out_of_memory(err);
    dp_context_get_input(runner->context, 0, out->values);
    return DP_OK;
}

dp_status dp_detect_in_tensor(dp_runner *runner, const dp_array *tensor, int photo_width,
                              int photo_height, double min_score, dp_objects *out, dp_error *err)
{
    *out = (dp_objects){0};
    DP_TRY(check_request(runner, photo_width, photo_height, err));
    DP_TRY(dp_runner_accept(runner, tensor, 1, err));
    const dp_tensor *input = dp_context_input(runner->context, 0);
    dp_stage_begin(&runner->trace, "input");
    dp_context_put(runner->context, 0, tensor->values);
    dp_stage_end(&runner->trace, "input", NULL, 0);
    dp_framing framing = {dp_letterbox_fit(photo_width, photo_height, input->w, input->h, 0),
                          photo_width, photo_height};
    return dp_segment(runner, &framing, min_score, out, err);
}

void dp_objects_free(dp_objects *objects)
{
    for (int i = 0; i < objects->count; i++)
        dp_mask_free(&objects->items[i].mask);
    free(objects->items);
    *objects = (dp_objects){0};
}
