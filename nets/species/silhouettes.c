#include "nets/species/silhouettes.h"

#include <math.h>

#include "engine/base/exact.h"
#include "nets/detect.h"
#include "nets/notes.h"
#include "nets/runner_state.h"

static const double LEAST_SCORE = 0.25; /* MMDetection's own, 0.05, is meant for scoring models */
static const double MOST_STRAY = 0.05, MOST_SHARED = 0.2; /* shares of a mask */
static const double SAME_ANIMAL = 0.7; /* two masks' intersection over their union */

/* A network's mask often stops a little short of an edge that cuts the animal. */
static const double EDGE_MARGIN = 1.5; /* in pixels of the network's input */

static dp_status trace_outline(const dp_mask *mask, const dp_silhouette_plan *plan,
                               const dp_trace *trace, dp_animal *animal, dp_error *err)
{
    dp_outline *outline = &animal->figure.outline;
    dp_stage_begin(trace, "mask");
    dp_note_mask(trace, mask);
    dp_stage_end(trace, "mask", NULL, 0);
    dp_stage_begin(trace, "outline");
    dp_status status = (plan->area_only ? dp_outline_sketch : dp_outline_trace)(mask, outline, err);
    dp_note(trace, "corners", outline->count);
    dp_note(trace, "stray", outline->stray);
    dp_stage_end(trace, "outline", outline->points, outline->count * sizeof *outline->points);
    if (outline->stray > MOST_STRAY)
        dp_doubt(animal, "in pieces");
    return status;
}

static bool reaches_edge(const dp_outline *outline, const dp_image *photo, double margin)
{
    for (const dp_point *p = outline->points; p < outline->points + outline->count; p++)
        if (p->x < margin || p->y < margin || p->x > photo->width - margin ||
            p->y > photo->height - margin)
            return true;
    return false;
}

static bool overlaps_another(const dp_objects *objects, int index)
{
    const dp_mask *mask = &objects->items[index].mask;
    double most = objects->count > 1 ? MOST_SHARED * (double)dp_mask_area(mask) : 0;
    for (int i = 0; i < objects->count; i++)
        if (i != index && (double)dp_mask_shared(mask, &objects->items[i].mask) > most)
            return true;
    return false;
}

static dp_status from_objects(const dp_scene *scene, const dp_objects *objects,
                              const dp_model_info *model, const dp_silhouette_plan *plan,
                              dp_animals *out, dp_error *err)
{
    const dp_image *photo = scene->photo;
    double shrinkage =
        dp_fmax((double)photo->width / model->width, (double)photo->height / model->height);
    DP_TRY(dp_animals_reserve(out, objects->count, err));
    for (int i = 0; i < objects->count; i++) {
        const dp_object *object = &objects->items[i];
        dp_note_animal(scene->trace, out->count);
        dp_animal *animal = &out->items[out->count++];
        animal->values[0] = object->score;
        animal->kinds[0] = model->class_names[object->class_index];
        DP_TRY(trace_outline(&object->mask, plan, scene->trace, animal, err));
        if (reaches_edge(&animal->figure.outline, photo, EDGE_MARGIN * dp_fmax(shrinkage, 1)))
            dp_doubt(animal, "cut by the frame");
        if (overlaps_another(objects, i))
            dp_doubt(animal, "overlaps another animal");
        if (object->score < DP_SURE_SCORE)
            dp_doubt(animal, "low score");
        if (plan->then)
            DP_TRY(plan->then(scene, &object->mask, animal, err));
    }
    return DP_OK;
}

static dp_status from_blobs(const dp_scene *scene, const dp_blob *blobs, int count,
                            const dp_silhouette_plan *plan, dp_animals *out, dp_error *err)
{
    DP_TRY(dp_animals_reserve(out, count, err));
    for (int doubted = 0; doubted < 2; doubted++) { /* so that a ruler does not take number 1 */
        for (int i = 0; i < count; i++) {
            if ((blobs[i].doubt != NULL) != doubted)
                continue;
            dp_note_animal(scene->trace, out->count);
            dp_animal *animal = &out->items[out->count++];
            DP_TRY(trace_outline(&blobs[i].mask, plan, scene->trace, animal, err));
            if (doubted)
                dp_doubt(animal, "%s", blobs[i].doubt);
            if (plan->then)
                DP_TRY(plan->then(scene, &blobs[i].mask, animal, err));
        }
    }
    return DP_OK;
}

dp_status dp_find_silhouettes(const dp_scene *scene, dp_runner *segmenter,
                              const dp_silhouette_plan *plan, dp_animals *out, dp_error *err)
{
    dp_status status;
    if (segmenter) {
        dp_objects objects;
        dp_suppress_across_classes(segmenter); /* one animal has one pose */
        segmenter->rules.max_mask_overlap = dp_fmin(segmenter->rules.max_mask_overlap, SAME_ANIMAL);
        double least = dp_fmax(segmenter->rules.min_score, LEAST_SCORE);
        DP_TRY(dp_detect(segmenter, scene->photo, least, &objects, err));
        status = from_objects(scene, &objects, &segmenter->model->info, plan, out, err);
        dp_objects_free(&objects);
    } else {
        dp_blob *blobs;
        int count;
        dp_stage_begin(scene->trace, "threshold");
        const dp_point *plate = scene->scale->has_plate ? scene->scale->corners : NULL;
        status = dp_threshold_find(scene->photo, plan->build, plate, &blobs, &count, err);
        for (int i = 0; status == DP_OK && i < count; i++)
            dp_note_mask(scene->trace, &blobs[i].mask);
        dp_stage_end(scene->trace, "threshold", NULL, 0);
        DP_TRY(status);
        status = from_blobs(scene, blobs, count, plan, out, err);
        dp_blobs_free(blobs, count);
    }
    return status;
}
