/* Parting what covers the ground into things, so that each gets a threshold of its own. */
#ifndef DP_THINGS_H
#define DP_THINGS_H

#include "geometry/threshold/form.h"

/* In the thumbnail's pixels. */
typedef struct {
    dp_region footprint;
    dp_region solid; /* the same without limbs or holes */
    dp_form form;    /* of the solid */
    bool maybe_claw; /* small, and joined to something that only perhaps is man-made */
} dp_thing;

typedef struct {
    dp_thing *list;
    int count;
} dp_things;

/* `cover` is connected, but perhaps only by an antenna or a leg. */
dp_things dp_things_in(dp_pool *pool, dp_region cover, dp_build build);

#endif
