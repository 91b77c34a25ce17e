/* The segmentation head of YOLOv8 and YOLO11. Its last output is the prototypes. */
#include "nets/heads/masks.h"

static dp_status finish(dp_runner *runner, const dp_candidates *kept, const dp_framing *framing,
                        dp_objects *objects, dp_error *err)
{
    return dp_paint_masks(&dp_prototype_masks, runner, kept, framing, objects, err);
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
