#include "engine/base/exact.h"

#include <math.h>
#include <stdint.h>

/* ln 2 in two parts; the first has few enough bits that its multiples are exact. */
static const double LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;

double dp_exp(double x)
{
    if (isnan(x))
        return x;
    if (x < -708)
        return 0;
    if (x > 709)
        return INFINITY;
    double twos = floor(x * 0x1.71547652b82fep+0 + 0.5);
    double rest = (x - twos * LN2_HIGH) - twos * LN2_LOW;
    static const double taylor[] = {
        1.0 / 6227020800,
        1.0 / 479001600,
        1.0 / 39916800,
        1.0 / 3628800,
        1.0 / 362880,
        1.0 / 40320,
        1.0 / 5040,
        1.0 / 720,
        1.0 / 120,
        1.0 / 24,
        1.0 / 6,
        1.0 / 2,
        1.0,
        1.0,
    };
    double sum = 0;
#pragma GCC unroll 16
    for (unsigned i = 0; i < sizeof taylor / sizeof *taylor; i++)
        sum = sum * rest + taylor[i];
    union {
        uint64_t bits;
        double value;
    } power_of_two = {(uint64_t)((int)twos + 1023) << 52};
    return sum * power_of_two.value;
}

double dp_log(double x)
{
    if (x <= 0)
        return x == 0 ? -INFINITY : NAN;
    if (!isfinite(x))
        return x;
    int twos;
    double near_one = frexp(x, &twos);
    if (near_one < 0x1.6a09e667f3bcdp-1) {
        near_one *= 2;
        twos--;
    }
    /* ln(1 + f) = 2 atanh(s), arranged so that the exact f carries most of the result. */
    double f = near_one - 1, s = f / (2 + f), series = 0;
    for (int odd = 23; odd >= 3; odd -= 2)
        series = (series + 2.0 / odd) * (s * s);
    return twos * LN2_HIGH + (f - (s * (f - series) - twos * LN2_LOW));
}
