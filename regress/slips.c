/* Targets are held against a power law through medians, which slips cannot bend. All that follows
 * is in logarithms. */
#include "regress/slips.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/median.h"
#include "engine/base/numbers.h"
#include "regress/study.h"

enum { MOST_READ = 500, RARITY = 20 /* samples for each slip after the first */ };
enum { MOST_SLIPS = 10 }; /* too few for a kind with a model of its own */
static const double TWOFOLD = 0.693, THREEFOLD = 1.099, FOURFOLD = 1.386;

typedef struct {
    int feature;
    double size, target; /* the middle that it runs through */
    double reach;        /* how far from that size it can be trusted */
    double slope;
    double scatter; /* the largest miss, but for as many as may be slips */
} law;

static int most_slips(const dp_samples *samples)
{
    return dp_min(1 + samples->count / RARITY, MOST_SLIPS);
}

static double from_middle(const law *by, const dp_sample *sample)
{
    return dp_log(sample->features[by->feature]) - by->size;
}

static double expected(const law *by, const dp_sample *sample)
{
    return by->target + by->slope * from_middle(by, sample);
}

static double excess(const law *by, const dp_sample *sample)
{
    return sample->target > 0 ? dp_log(sample->target) - expected(by, sample) : -INFINITY;
}

/* None beyond the law's reach, or under half the middle target: a ratio of small readings is
 * mostly their rounding. */
static double sure_miss(const law *by, const dp_sample *sample)
{
    bool counts = fabs(from_middle(by, sample)) <= by->reach &&
                  fabs(sample->target - dp_exp(expected(by, sample))) >= dp_exp(by->target) / 2;
    return counts ? fabs(excess(by, sample)) : 0;
}

/* The medians of the feature and of the target, over the samples with a feature in a range. */
static void find_middle(const dp_samples *samples, int feature, double from, double to,
                        double middle[2])
{
    double sizes[MOST_READ], targets[MOST_READ];
    int count = 0;
    for (const dp_sample *s = samples->items; s < samples->items + samples->count; s++) {
        sizes[count] = s->features[feature];
        targets[count] = s->target;
        count += sizes[count] >= from && sizes[count] <= to;
    }
    middle[0] = dp_median(sizes, count);
    middle[1] = dp_median(targets, count);
}

static law law_of(const dp_samples *samples, int feature)
{
    double all[2], small[2], large[2], misses[MOST_READ];
    find_middle(samples, feature, 0, INFINITY, all);
    find_middle(samples, feature, 0, all[0], small);
    find_middle(samples, feature, all[0], INFINITY, large);
    if (small[0] == large[0] || small[1] <= 0 || large[1] <= 0 || all[1] <= 0)
        return (law){.scatter = INFINITY};
    double span = dp_log(large[0] / small[0]);
    law found = {feature, dp_log(all[0]), .reach = 2 * span, dp_log(large[1] / small[1]) / span};
    for (int i = 0; i < samples->count; i++)
        misses[i] = excess(&found, &samples->items[i]);
    found.target = dp_median(misses, samples->count);
    for (int i = 0; i < samples->count; i++)
        misses[i] = fabs(misses[i] - found.target);
    dp_median(misses, samples->count); /* which sorts them */
    found.scatter = misses[samples->count - 1 - most_slips(samples)];
    return found;
}

/* Slips are few and stand apart. Otherwise it is the law that does not hold. */
static bool has_slips(const law *by, const dp_samples *samples)
{
    int slips = 0;
    double least_slip = INFINITY, most_sound = 0;
    for (const dp_sample *s = samples->items; s < samples->items + samples->count; s++) {
        double miss = sure_miss(by, s);
        if (s->target < 0)
            return false;
        if (miss >= FOURFOLD) {
            slips++;
            least_slip = dp_fmin(least_slip, miss);
        } else {
            most_sound = dp_fmax(most_sound, miss);
        }
    }
    return slips <= most_slips(samples) && least_slip - most_sound >= THREEFOLD;
}

dp_status dp_samples_drop_slips(dp_samples *samples, dp_error *err)
{
    dp_samples some;
    DP_TRY(dp_samples_draw(samples, 0, MOST_READ, &some, err));
    law best = {.scatter = INFINITY};
    for (int feature = 0; some.count >= DP_LEAST_ROWS && feature < some.feature_count; feature++) {
        law next = some.positive[feature] ? law_of(&some, feature) : best;
        best = next.scatter < best.scatter ? next : best;
    }
    free(some.items);
    if (best.scatter > TWOFOLD || !has_slips(&best, samples))
        return DP_OK;
    int kept = 0;
    for (int i = 0; i < samples->count; i++) {
        dp_sample sample = samples->items[i];
        if (sure_miss(&best, &sample) >= FOURFOLD)
            continue;
        samples->items[i] = samples->items[kept];
        samples->items[kept++] = sample;
    }
    samples->count = kept;
    return DP_OK;
}
