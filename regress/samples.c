#include "regress/samples.h"

#include <stdlib.h>

#include "engine/base/fail.h"
#include "engine/base/numbers.h"
#include "engine/base/random.h"
#include "regress/text.h"

enum { SEED = 1 };

static int compare_values(const dp_sample *a, const dp_sample *b, int feature_count)
{
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    for (int i = 0; i < feature_count; i++)
        if (a->features[i] != b->features[i])
            return a->features[i] < b->features[i] ? -1 : 1;
    return 0;
}

static int compare_samples(const void *first, const void *second, void *feature_count)
{
    const dp_sample *a = first, *b = second;
    int order = dp_compare_names(a->group, b->group);
    if (!order)
        order = compare_values(a, b, *(int *)feature_count);
    return order ? order : a->row - b->row;
}

void dp_samples_identify(dp_samples *samples)
{
    dp_sample *items = samples->items;
    qsort_r(items, samples->count, sizeof *items, compare_samples, &samples->feature_count);
    for (int i = 0; i < samples->count; i++) {
        bool same = i > 0 && dp_same_name(items[i].group, items[i - 1].group) &&
                    (*items[i].group ||
                     compare_values(&items[i], &items[i - 1], samples->feature_count) == 0);
        items[i].animal = same ? items[i - 1].animal : i;
    }
}

static bool starts_animal(const dp_samples *samples, int i)
{
    return i == 0 || samples->items[i].animal != samples->items[i - 1].animal;
}

int dp_samples_animals(const dp_samples *samples)
{
    int count = 0;
    for (int i = 0; i < samples->count; i++)
        count += starts_animal(samples, i);
    return count;
}

dp_status dp_samples_deal(dp_samples *samples, dp_error *err)
{
    int *starts = calloc(samples->count + 1, sizeof *starts), animals = 0;
    if (!starts)
        return dp_out_of_memory(err);
    dp_random random = {SEED};
    for (int i = 0; i < samples->count; i++) {
        if (!starts_animal(samples, i))
            continue;
        int place = dp_random_int(&random, 0, animals);
        starts[animals++] = starts[place];
        starts[place] = i;
    }
    int sizes[DP_FOLDS] = {0};
    for (int animal = 0; animal < animals; animal++) {
        int smallest = 0, i = starts[animal];
        for (int fold = 1; fold < DP_FOLDS; fold++)
            if (sizes[fold] < sizes[smallest])
                smallest = fold;
        do {
            samples->items[i++].fold = smallest;
            sizes[smallest]++;
        } while (i < samples->count && !starts_animal(samples, i));
    }
    free(starts);
    return DP_OK;
}

dp_status dp_samples_draw(const dp_samples *from, unsigned omitted, int most, dp_samples *out,
                          dp_error *err)
{
    int left = 0;
    for (int i = 0; i < from->count; i++)
        left += !(omitted >> from->items[i].fold & 1);
    int wanted = dp_min(left, most);
    *out = *from;
    out->count = 0;
    out->items = calloc(wanted + 1, sizeof *out->items);
    if (!out->items)
        return dp_out_of_memory(err);
    dp_random random = {SEED};
    for (int i = 0; i < from->count; i++)
        if (!(omitted >> from->items[i].fold & 1) &&
            dp_random_int(&random, 1, left--) <= wanted - out->count)
            out->items[out->count++] = from->items[i];
    return DP_OK;
}
