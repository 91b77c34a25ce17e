#include "geometry/threshold/histogram.h"

#include <stdint.h>

int dp_median_level(const int counts[256], int lowest)
{
    int64_t total = 0, seen = 0;
    for (int level = lowest; level < 256; level++)
        total += counts[level];
    int level = lowest;
    while (2 * (seen += counts[level]) < total)
        level++;
    return level;
}

int dp_otsu_level(const int counts[256])
{
    double total = 0, sum = 0, below = 0, sum_below = 0, best = 0;
    for (int level = 0; level < 256; level++) {
        total += counts[level];
        sum += (double)level * counts[level];
    }
    int split = 1;
    for (int level = 0; level < 256; level++) {
        if (below > 0 && below < total) {
            double gap = (sum - sum_below) / (total - below) - sum_below / below;
            double variance = below * (total - below) * gap * gap;
            if (variance > best) {
                best = variance;
                split = level;
            }
        }
        below += counts[level];
        sum_below += (double)level * counts[level];
    }
    return split;
}
