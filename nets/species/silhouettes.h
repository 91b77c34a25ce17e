/* The animals' masks in a photo, by network or by threshold, each with what is doubtful about it.
 */
#ifndef DP_SILHOUETTES_H
#define DP_SILHOUETTES_H

#include "geometry/threshold/threshold.h"
#include "nets/species/species.h"

/* A species' own work on an animal, while its mask is at hand. */
typedef dp_status dp_silhouette_step(const dp_scene *scene, const dp_mask *mask, dp_animal *animal,
                                     dp_error *err);

typedef struct {
    dp_build build;           /* for the threshold */
    bool area_only;           /* nothing else is measured on the outline, so it is not smoothed */
    dp_silhouette_step *then; /* may be NULL */
} dp_silhouette_plan;

/* Sets each animal's outline, doubt and, with a segmenter, its first kind. Its first value is the
 * segmenter's score, or NaN. `segmenter` may be NULL. */
dp_status dp_find_silhouettes(const dp_scene *scene, dp_runner *segmenter,
                              const dp_silhouette_plan *plan, dp_animals *out, dp_error *err);

#endif
