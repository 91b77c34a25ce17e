#include "tools/cli/measure/starter.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"

typedef struct {
    const char *species, *network;
    bool has_starter, thresholds;
} choices;

static const choices CHOICES[] = {
    {"crayfish", "crayfish", .thresholds = true},
    {"crab", "swin-pose", .thresholds = false},
    {"shrimp", "mobile-ins", .has_starter = true, .thresholds = true},
    {"morph", "vitpose", .thresholds = false},
};

/* From the program's folder: when installed, in build/, and in a folder of build/. */
static const char *const PLACES[] = {"../share/decapod", "../weights/starter",
                                     "../../weights/starter"};

static char *find_file(const char *species)
{
    char folder[PATH_MAX], place[PATH_MAX + 64], *found = NULL;
    if (!realpath("/proc/self/exe", folder))
        return NULL;
    *strrchr(folder, '/') = '\0';
    for (int i = 0; i < DP_COUNT(PLACES) && !found; i++) {
        snprintf(place, sizeof place, "%s/%s/%s.safetensors", folder, PLACES[i], species);
        found = realpath(place, NULL);
    }
    return found;
}

dp_status cli_starter_model(const char *species, char **path, dp_error *err)
{
    choices own = {species, .network = "NETWORK"};
    for (int i = 0; i < DP_COUNT(CHOICES); i++)
        if (strcmp(species, CHOICES[i].species) == 0)
            own = CHOICES[i];
    const char *otherwise = own.thresholds ? ", or --threshold for a plain background" : "";
    if (!own.has_starter)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "no model trained on real animals comes with `measure %s`; give --model "
                       "FILE, which `python -m decapod train %s DATA` makes%s",
                       species, own.network, otherwise);
    if (!(*path = find_file(species)))
        return dp_fail(err, DP_BAD_FILE,
                       "the starter model is not at %s/%s.safetensors from this program's folder; "
                       "give --model FILE%s",
                       PLACES[0], species, otherwise);
    return DP_OK;
}
