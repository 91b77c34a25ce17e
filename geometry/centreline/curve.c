#include "geometry/centreline/curve.h"

#include <string.h>

#include "geometry/shape/plane.h"

double dp_curve_length(dp_curve curve)
{
    double length = 0;
    for (int i = 1; i < curve.count; i++)
        length += dp_length(dp_minus(curve.points[i], curve.points[i - 1]));
    return length;
}

double dp_curve_mean_turn(dp_curve curve)
{
    double turn = 0;
    for (const dp_point *p = curve.points + 1; p + 1 < curve.points + curve.count; p++)
        turn += dp_cross(dp_unit(dp_minus(p[0], p[-1])), dp_unit(dp_minus(p[1], p[0])));
    return turn / dp_max(curve.count - 2, 1);
}

void dp_curve_space_evenly(dp_curve curve, dp_point out[DP_STATIONS])
{
    double spacing = dp_curve_length(curve) / (DP_STATIONS - 1), due = 0;
    int count = 0;
    for (int i = 1; i < curve.count; i++) {
        dp_point side = dp_minus(curve.points[i], curve.points[i - 1]);
        double length = dp_length(side);
        while (due < length && count < DP_STATIONS - 1) {
            out[count++] = dp_advance(curve.points[i - 1], side, due / length);
            due += spacing;
        }
        due -= length;
    }
    while (count < DP_STATIONS)
        out[count++] = curve.points[curve.count - 1];
}

/* Whittaker's smoother: least squares with a penalty on third differences, less those that the
 * curve's mean bend makes, or a curl would be flattened at its ends. At full weight it halves a
 * wave of 11 points, and keeps longer ones. */
static const double STIFFNESS = 30, NO_SAY = 1e-6;
enum { BAND = 4 };

/* `turn` is the angle from one point to the next that costs nothing. */
static void smooth(dp_curve curve, const dp_point *given, const double *weights, double turn)
{
    const double difference[BAND] = {-1, 3 - turn * turn, turn * turn - 3, 1};
    double rows[DP_STATIONS][BAND] = {0}; /* a symmetric matrix, from its diagonal rightwards */
    dp_point *p = curve.points;
    for (int i = 0; i < curve.count; i++) {
        double weight = weights[i] + NO_SAY;
        rows[i][0] += weight;
        p[i] = (dp_point){given[i].x * weight, given[i].y * weight};
        for (int a = 0; a < BAND && i + BAND <= curve.count; a++)
            for (int b = a; b < BAND; b++)
                rows[i + a][b - a] += STIFFNESS * difference[a] * difference[b];
    }
    for (int i = 0; i < curve.count; i++) {
        for (int a = 1; a < BAND && i + a < curve.count; a++) {
            double factor = rows[i][a] / rows[i][0];
            for (int b = a; b < BAND; b++)
                rows[i + a][b - a] -= factor * rows[i][b];
            p[i + a] = dp_advance(p[i + a], p[i], -factor);
        }
    }
    for (int i = curve.count - 1; i >= 0; i--) {
        for (int a = 1; a < BAND && i + a < curve.count; a++)
            p[i] = dp_advance(p[i], p[i + a], -rows[i][a]);
        p[i] = (dp_point){p[i].x / rows[i][0], p[i].y / rows[i][0]};
    }
}

void dp_curve_smooth(dp_curve curve, const double *weights)
{
    dp_point given[DP_STATIONS];
    memcpy(given, curve.points, (size_t)curve.count * sizeof *given);
    smooth(curve, given, weights, 0);
    smooth(curve, given, weights, dp_curve_mean_turn(curve));
}
