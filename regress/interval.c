#include "regress/interval.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"

static double error_of(const dp_sample *sample, bool relative)
{
    return fabs(sample->held_out - sample->target) / (relative ? sample->held_out : 1);
}

/* Compares the likelihoods of Laplace errors with a fixed scale and with a proportional one. */
static bool errors_grow_with_size(const dp_samples *samples)
{
    double absolute = 0, relative = 0, logarithms = 0;
    for (const dp_sample *s = samples->items; s < samples->items + samples->count; s++) {
        if (s->held_out <= 0)
            return false;
        absolute += error_of(s, false);
        relative += error_of(s, true);
        logarithms += dp_log(s->held_out);
    }
    return relative * dp_exp(logarithms / samples->count) < absolute;
}

static int compare_errors(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

dp_status dp_interval_of(const dp_samples *samples, dp_interval *out, dp_error *err)
{
    int count = samples->count;
    double *errors = calloc(count + 1, sizeof *errors);
    if (!errors)
        return dp_out_of_memory(err);
    out->positive = true;
    for (int i = 0; i < count; i++)
        out->positive = out->positive && samples->items[i].target > 0;
    out->relative = out->positive && errors_grow_with_size(samples);
    for (int i = 0; i < count; i++)
        errors[i] = error_of(&samples->items[i], out->relative);
    qsort(errors, count, sizeof *errors, compare_errors);

    /* The next animal is one more draw, and one animal's photos are not separate draws. */
    double animals = dp_samples_animals(samples);
    double rank = ceil(ceil(9 * (animals + 1) / 10) * count / animals);
    out->margin = errors[dp_min((int)rank, count) - 1];
    free(errors);
    return DP_OK;
}

double dp_interval_miss(const dp_interval *interval, const dp_sample *sample)
{
    return error_of(sample, interval->relative) / interval->margin;
}
