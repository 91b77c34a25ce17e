/* What segmenters share: each kept object's mask comes from its own DP_EXTRAS and from one map, the
 * model's last output. */
#ifndef DP_PAINTING_H
#define DP_PAINTING_H

#include "nets/heads/boxes.h"

typedef struct {
    /* The map's cells that the mask of an object with this box rests on. */
    dp_rect (*cells)(dp_box box, const dp_tensor *map, const dp_framing *framing);

    /* Sets `object`'s mask. Several threads call it at once. */
    dp_status (*paint)(const dp_runner *runner, const dp_candidate *candidate, const dp_tensor *map,
                       const dp_framing *framing, dp_object *object, dp_error *err);
} dp_painter;

/* A detector's `finish` step. Objects whose masks are empty are dropped. */
dp_status dp_paint_masks(const dp_painter *painter, dp_runner *runner, const dp_candidates *kept,
                         const dp_framing *framing, dp_objects *objects, dp_error *err);

#endif
