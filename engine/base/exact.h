/* Functions that C libraries round differently, here as fixed sequences of IEEE operations.
 * Arithmetic, sqrt, floor and their kin are exact already and need no stand-in. */
#ifndef DP_EXACT_H
#define DP_EXACT_H

#define DP_PI 3.14159265358979323846

/* Within 2 units in the last place; 0 below -708, and infinity above 709. */
double dp_exp(double x);

/* The natural logarithm, within 2 units in the last place; -infinity at 0, and NaN below. */
double dp_log(double x);

#endif
