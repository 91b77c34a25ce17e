/* Statistics of how often each 8-bit level occurs. */
#ifndef DP_HISTOGRAM_H
#define DP_HISTOGRAM_H

/* Of the levels from `lowest` up. */
int dp_median_level(const int counts[256], int lowest);

/* Otsu's method: the lowest level of the upper of the two classes that differ most. */
int dp_otsu_level(const int counts[256]);

#endif
