#include "nets/heads/repeats.h"

static bool is_repeat(const dp_mask *mask, const dp_object *surer, int count, double max_overlap)
{
    for (int i = 0; i < count; i++) {
        double shared = (double)dp_mask_shared(mask, &surer[i].mask);
        if (shared > 0 && shared > max_overlap * ((double)dp_mask_area(mask) +
                                                  (double)dp_mask_area(&surer[i].mask) - shared))
            return true;
    }
    return false;
}

void dp_drop_repeats(dp_objects *objects, double max_overlap)
{
    int kept = 0;
    for (int i = 0; i < objects->count; i++) {
        if (is_repeat(&objects->items[i].mask, objects->items, kept, max_overlap))
            dp_mask_free(&objects->items[i].mask);
        else
            objects->items[kept++] = objects->items[i];
    }
    objects->count = kept;
}
