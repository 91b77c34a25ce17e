/* What each paper's pipeline gives the measurer. Scale and fits are then applied for it. */
#ifndef DP_SPECIES_H
#define DP_SPECIES_H

#include "nets/measure.h"

typedef struct {
    const char *name;
    int dimension; /* 1 for a length, 2 for an area, 0 for a number with no unit */
} dp_quantity;

typedef struct {
    const char *name, *kind_column;
    const dp_quantity *quantities; /* the first of an animal's values, in pixels */
    int quantity_count;

    /* `runner` is NULL where there is no network. The caller frees `out` even after a failure. */
    dp_status (*measure)(dp_runner *runner, const dp_image *photo, const dp_trace *trace,
                         dp_animals *out, dp_error *err);
} dp_species;

extern const dp_species dp_crayfish;

#endif
