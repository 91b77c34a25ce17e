/* The segmentation head of YOLOv8 and YOLO11. Its last output is the prototypes. */
#include <string.h>

#include "nets/heads/masks.h"

/* Coefficients only for the boxes that were kept, and prototypes only inside them. */
static dp_status paint_masks(dp_runner *runner, const dp_candidates *kept,
                             const dp_framing *framing, dp_object *objects, dp_error *err)
{
    int output = runner->model->graph.output_count - 1;
    const dp_tensor *prototypes = dp_context_output(runner->context, output);
    dp_want_at_candidates(runner, kept, DP_EXTRAS);
    for (int i = 0; i < kept->count; i++)
        dp_context_want(runner->context, output,
                        dp_mask_cells(objects[i].box, prototypes, framing));
    dp_context_compute(runner->context);

    dp_status status = DP_OK;
#pragma omp parallel for schedule(dynamic) if (kept->count > 1)                                    \
    num_threads(dp_context_settings(runner->context)->threads)
    for (int i = 0; i < kept->count; i++) {
        dp_error cause;
        const float *coefficients = dp_candidate_values(runner, &kept->items[i], DP_EXTRAS);
        dp_status painted = dp_paint_mask(&objects[i], coefficients, prototypes, framing, &cause);
        if (painted != DP_OK) {
#pragma omp critical(dp_paint_masks)
            status = dp_fail(err, painted, "%s", cause.message);
        }
    }
    return status;
}

static void drop_empty_masks(dp_objects *objects)
{
    int kept = 0;
    for (int i = 0; i < objects->count; i++) {
        dp_mask *mask = &objects->items[i].mask;
        if (mask->pixels && memchr(mask->pixels, 1, (size_t)mask->width * mask->height))
            objects->items[kept++] = objects->items[i];
        else
            dp_mask_free(mask);
    }
    objects->count = kept;
}

static dp_status finish(dp_runner *runner, const dp_candidates *kept, const dp_framing *framing,
                        dp_objects *objects, dp_error *err)
{
    dp_stage_begin(&runner->trace, "masks");
    dp_status status = paint_masks(runner, kept, framing, objects->items, err);
    drop_empty_masks(objects);
    dp_stage_end(&runner->trace, "masks", NULL, 0);
    return status;
}

static bool fits(const dp_runner *runner)
{
    const dp_model_info *info = &runner->model->info;
    const dp_tensor *prototypes = dp_context_output(runner->context, info->output_count - 1);
    return dp_stride_of(runner, prototypes) > 0 &&
           dp_levels_fit(runner, (int[]){info->class_count, 0, prototypes->c}, 1);
}

static dp_status decode(dp_runner *runner, const dp_framing *framing, double min_score,
                        dp_objects *out, dp_error *err)
{
    return dp_decode_objects(&(dp_detector){dp_yolo_boxes, finish}, runner, framing, min_score, out,
                             err);
}

const dp_head dp_yolo_segmenter = {DP_SEGMENTER, "yolo", 3, .fits = fits, .decode = decode};
