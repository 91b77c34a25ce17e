#include "nets/species/silhouettes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/threshold.h"
#include "nets/detect.h"
#include "nets/runner_state.h"

static const double SURE_SCORE = 0.5;
static const double MOST_STRAY = 0.05, MOST_SHARED = 0.2; /* shares of a mask */

/* A network's mask often stops a little short of an edge that cuts the animal. */
static const double EDGE_MARGIN = 1.5; /* in pixels of the network's input */

static void doubt(dp_animal *animal, const char *reason)
{
    size_t used = strlen(animal->doubt);
    snprintf(animal->doubt + used, sizeof animal->doubt - used, "%s%s", used ? "; " : "", reason);
}

static dp_status make_room(int count, dp_animals *out, dp_error *err)
{
    out->items = calloc((size_t)count + 1, sizeof *out->items);
    return out->items ? DP_OK : dp_out_of_memory(err);
}

static dp_status add_animal(const dp_mask *mask, double score, const dp_trace *trace,
                            dp_animals *out, dp_error *err)
{
    dp_animal *animal = &out->items[out->count++];
    animal->values[0] = score;
    dp_stage_begin(trace, "outline");
    dp_status status = dp_outline_trace(mask, &animal->outline, err);
    dp_stage_end(trace, "outline", animal->outline.points,
                 animal->outline.count * sizeof *animal->outline.points);
    if (animal->outline.stray > MOST_STRAY)
        doubt(animal, "in pieces");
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

static size_t shared_pixels(const dp_mask *a, const dp_mask *b)
{
    int x0 = dp_max(a->x, b->x), width = dp_min(a->x + a->width, b->x + b->width) - x0;
    int y1 = dp_min(a->y + a->height, b->y + b->height);
    size_t shared = 0;
    for (int y = dp_max(a->y, b->y); y < y1 && width > 0; y++) {
        const uint8_t *in_a = a->pixels + (size_t)(y - a->y) * a->width + (x0 - a->x);
        const uint8_t *in_b = b->pixels + (size_t)(y - b->y) * b->width + (x0 - b->x);
        unsigned in_row = 0;
#pragma omp simd reduction(+ : in_row)
        for (int x = 0; x < width; x++)
            in_row += in_a[x] & in_b[x];
        shared += in_row;
    }
    return shared;
}

static bool overlaps_another(const dp_objects *objects, int index)
{
    const dp_mask *mask = &objects->items[index].mask;
    double most = objects->count > 1 ? MOST_SHARED * (double)dp_mask_area(mask) : 0;
    for (int i = 0; i < objects->count; i++)
        if (i != index && (double)shared_pixels(mask, &objects->items[i].mask) > most)
            return true;
    return false;
}

static dp_status from_objects(const dp_objects *objects, const dp_model_info *model,
                              const dp_image *photo, const dp_trace *trace, dp_animals *out,
                              dp_error *err)
{
    double shrinkage =
        fmax((double)photo->width / model->width, (double)photo->height / model->height);
    DP_TRY(make_room(objects->count, out, err));
    for (int i = 0; i < objects->count; i++) {
        const dp_object *object = &objects->items[i];
        dp_animal *animal = &out->items[i];
        DP_TRY(add_animal(&object->mask, object->score, trace, out, err));
        animal->kind = model->class_names[object->class_index];
        if (reaches_edge(&animal->outline, photo, EDGE_MARGIN * fmax(shrinkage, 1)))
            doubt(animal, "cut by the frame");
        if (overlaps_another(objects, i))
            doubt(animal, "overlaps another animal");
        if (object->score < SURE_SCORE)
            doubt(animal, "low score");
    }
    return DP_OK;
}

static dp_status from_blobs(const dp_blob *blobs, int count, const dp_trace *trace, dp_animals *out,
                            dp_error *err)
{
    DP_TRY(make_room(count, out, err));
    for (int doubted = 0; doubted < 2; doubted++) { /* so that a ruler does not take number 1 */
        for (int i = 0; i < count; i++) {
            if ((blobs[i].doubt != NULL) != doubted)
                continue;
            DP_TRY(add_animal(&blobs[i].mask, NAN, trace, out, err));
            if (doubted)
                doubt(&out->items[out->count - 1], blobs[i].doubt);
        }
    }
    return DP_OK;
}

dp_status dp_find_silhouettes(dp_runner *runner, const dp_image *photo, const dp_trace *trace,
                              dp_animals *out, dp_error *err)
{
    dp_status status;
    if (runner) {
        dp_objects objects;
        runner->rules.class_agnostic = true; /* one animal has one pose */
        DP_TRY(dp_detect(runner, photo, DP_MODELS_OWN_SCORE, &objects, err));
        status = from_objects(&objects, &runner->model->info, photo, trace, out, err);
        dp_objects_free(&objects);
    } else {
        dp_blob *blobs;
        int count;
        dp_stage_begin(trace, "threshold");
        status = dp_threshold_find(photo, &blobs, &count, err);
        dp_stage_end(trace, "threshold", NULL, 0);
        DP_TRY(status);
        status = from_blobs(blobs, count, trace, out, err);
        dp_blobs_free(blobs, count);
    }
    return status;
}
