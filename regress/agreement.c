/* The statistics that compare estimates with true values. */
#include <math.h>

#include "regress/fitting.h"

dp_agreement dp_agreement_of(const double *estimates, const double *truths, int count)
{
    double bias = 0, mean_truth = 0;
    for (int i = 0; i < count; i++) {
        bias += estimates[i] - truths[i];
        mean_truth += truths[i] - truths[0]; /* stays exactly 0 if all are equal */
    }
    bias /= count;
    mean_truth = count ? truths[0] + mean_truth / count : NAN;
    double absolute = 0, squared = 0, relative = 0, scatter = 0, variation = 0;
    for (int i = 0; i < count; i++) {
        double error = estimates[i] - truths[i];
        absolute += fabs(error);
        squared += error * error;
        relative += truths[i] != 0 ? fabs(error / truths[i]) : NAN;
        scatter += (error - bias) * (error - bias);
        variation += (truths[i] - mean_truth) * (truths[i] - mean_truth);
    }
    double reach = count > 1 ? 1.96 * sqrt(scatter / (count - 1)) : NAN;
    return (dp_agreement){
        .count = count,
        .mae = absolute / count,
        .rmse = sqrt(squared / count),
        .bias = bias,
        .r2 = variation > 0 ? 1 - squared / variation : NAN,
        .mape = 100 * relative / count,
        .limit_low = bias - reach,
        .limit_high = bias + reach,
    };
}
