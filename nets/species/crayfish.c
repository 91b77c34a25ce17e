/* Crayfish weight with pose awareness: a mask and a pose for each animal, then seven features of
 * its outline. The pose picks the regression that turns those into grams. */
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "nets/species/silhouettes.h"
#include "nets/species/species.h"

static const dp_quantity QUANTITIES[] = {
    {"score", 0}, {"area", 2},   {"perimeter", 1},   {"length", 1},
    {"width", 1}, {"aspect", 0}, {"compactness", 0}, {"diameter", 1},
};

static dp_status measure(dp_runner *runner, const dp_image *photo, const dp_trace *trace,
                         dp_animals *out, dp_error *err)
{
    DP_TRY(dp_find_silhouettes(runner, photo, trace, out, err));
    for (dp_animal *animal = out->items; animal < out->items + out->count; animal++) {
        dp_features shape = {0};
        dp_stage_begin(trace, "features");
        dp_status status = dp_outline_measure(&animal->outline, &shape, err);
        dp_stage_end(trace, "features", &shape, sizeof shape);
        DP_TRY(status);
        double values[] = {shape.area,   shape.perimeter,   shape.length,  shape.width,
                           shape.aspect, shape.compactness, shape.diameter};
        memcpy(animal->values + 1, values, sizeof values);
    }
    return DP_OK;
}

const dp_species dp_crayfish = {"crayfish", "pose", QUANTITIES, DP_COUNT(QUANTITIES), measure};
