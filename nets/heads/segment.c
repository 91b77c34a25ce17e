#include "nets/heads/segment.h"

#include <stdlib.h>
#include <string.h>

#include "nets/heads/masks.h"

/* Class scores everywhere, then boxes only where a score passed. */
static dp_status find_boxes(dp_runner *runner, double min_score, dp_candidates *found,
                            dp_error *err)
{
    dp_stage_begin(&runner->trace, "network");
    dp_context_start(runner->context);
    if (runner->dense)
        dp_context_complete(runner->context);
    dp_stage_end(&runner->trace, "network", NULL, 0);

    dp_stage_begin(&runner->trace, "boxes");
    dp_status status = dp_find_candidates(runner, min_score, found, err);
    if (status == DP_OK) {
        dp_want_at_candidates(runner, found, DP_BOXES);
        dp_context_compute(runner->context);
        status = dp_decode_boxes(runner, found, err);
    }
    dp_stage_end(&runner->trace, "boxes", found->items, found->count * sizeof *found->items);
    DP_TRY(status);

    dp_stage_begin(&runner->trace, "suppression");
    dp_suppress(&runner->model->head, found);
    dp_stage_end(&runner->trace, "suppression", found->items, found->count * sizeof *found->items);
    return DP_OK;
}

/* Coefficients only for the boxes that were kept, and prototypes only inside them. */
static dp_status paint_masks(dp_runner *runner, const dp_candidates *kept,
                             const dp_framing *framing, dp_object *objects, dp_error *err)
{
    int output = runner->model->graph.output_count - 1;
    const dp_tensor *prototypes = dp_context_output(runner->context, output);
    dp_want_at_candidates(runner, kept, DP_COEFFICIENTS);
    for (int i = 0; i < kept->count; i++)
        dp_context_want(runner->context, output,
                        dp_mask_cells(objects[i].box, prototypes, framing));
    dp_context_compute(runner->context);

    dp_status status = DP_OK;
#pragma omp parallel for schedule(dynamic) if (kept->count > 1)                                    \
    num_threads(dp_context_settings(runner->context)->threads)
    for (int i = 0; i < kept->count; i++) {
        dp_error cause;
        const float *coefficients = dp_candidate_values(runner, &kept->items[i], DP_COEFFICIENTS);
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

static dp_status make_objects(dp_runner *runner, const dp_candidates *kept,
                              const dp_framing *framing, dp_objects *out, dp_error *err)
{
    if (!(out->items = calloc((size_t)kept->count, sizeof *out->items)))
        return dp_out_of_memory(err);
    for (const dp_candidate *c = kept->items; c < kept->items + kept->count; c++)
        out->items[out->count++] =
            (dp_object){c->class_index, c->score, .box = dp_box_in_photo(c->box, framing)};
    dp_stage_begin(&runner->trace, "masks");
    dp_status status = paint_masks(runner, kept, framing, out->items, err);
    drop_empty_masks(out);
    dp_stage_end(&runner->trace, "masks", NULL, 0);
    return status;
}

dp_status dp_segment(dp_runner *runner, const dp_framing *framing, double min_score,
                     dp_objects *out, dp_error *err)
{
    dp_candidates found;
    dp_status status =
        find_boxes(runner, min_score < 0 ? runner->model->head.min_score : min_score, &found, err);
    if (status == DP_OK && found.count > 0)
        status = make_objects(runner, &found, framing, out, err);
    if (status != DP_OK)
        dp_objects_free(out);
    free(found.items);
    return status;
}
