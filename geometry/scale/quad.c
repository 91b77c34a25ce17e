#include "geometry/scale/quad.h"

#include <string.h>

#include "engine/base/exact.h"
#include "geometry/shape/bilinear.h"

enum { PROBES = 48, MOST_STEPS = 1024 };
static const double LEAST_CONTRAST = 12;    /* levels */
static const double MOST_BOW = 0.002;       /* of a side's length, as lenses bend lines a little */
static const double LENSES[] = {0.35, 3.0}; /* focal lengths, in the photo's longer sides */

typedef struct {
    dp_point from, along;
} line;

static line through(dp_point a, dp_point b)
{
    return (line){a, dp_unit(dp_minus(b, a))};
}

static dp_point crossing(line a, line b)
{
    return dp_advance(a.from, a.along,
                      dp_cross(dp_minus(b.from, a.from), b.along) / dp_cross(a.along, b.along));
}

dp_point dp_quad_centre(const dp_quad *quad)
{
    const dp_point *at = quad->corners;
    return crossing(through(at[0], at[2]), through(at[1], at[3]));
}

/* Drops, one by one, the edge whose neighbours add the least area when they run on to meet. */
bool dp_quad_around(dp_polygon hull, dp_quad *out)
{
    dp_point *at = hull.points;
    for (int n = hull.count; n > 4; n--) {
        int best = -1;
        double least = INFINITY;
        dp_point corner = {0, 0};
        for (int i = 0; i < n; i++) {
            dp_point a = at[i], b = at[(i + 1) % n];
            line before = through(at[(i + n - 1) % n], a), after = through(b, at[(i + 2) % n]);
            if (dp_cross(before.along, after.along) < 1e-9)
                continue;
            dp_point met = crossing(before, after);
            double added = fabs(dp_cross(dp_minus(met, a), dp_minus(b, a)));
            if (added < least)
                least = added, best = i, corner = met;
        }
        if (best < 0)
            return false;
        at[(best + 1) % n] = corner;
        memmove(at + best, at + best + 1, (size_t)(n - best - 1) * sizeof *at);
    }
    if (hull.count >= 4)
        memcpy(out->corners, at, sizeof out->corners);
    return hull.count >= 4;
}

/* False outside the photo. */
static bool add_sample(const dp_image *photo, dp_point at, double colour[3])
{
    if (!(at.x >= 0.5 && at.y >= 0.5 && at.x < photo->width - 0.5 && at.y < photo->height - 0.5))
        return false;
    dp_mix_in(colour, 1, photo, at);
    return true;
}

/* How far outward of `side.from` the colour changes most steeply; NaN if it hardly changes. */
static double probe(const dp_image *photo, line side, double reach)
{
    int half = dp_min((int)reach + 1, MOST_STEPS / 2 - 1), gap = 1 + half / 24, peak = 0;
    double colours[MOST_STEPS][3], slopes[MOST_STEPS] = {0};
    bool seen[MOST_STEPS];
    for (int i = 0; i <= 2 * half; i++) {
        dp_point at = dp_advance(side.from, dp_across(side.along), half - i);
        memset(colours[i], 0, sizeof colours[i]);
        seen[i] = add_sample(photo, dp_advance(at, side.along, -1), colours[i]) &&
                  add_sample(photo, dp_advance(at, side.along, 1), colours[i]);
    }
    for (int i = 0; i <= 2 * half; i++) {
        for (int c = 0; c < 3 && i >= gap && i + gap <= 2 * half; c++)
            if (seen[i - gap] && seen[i + gap])
                slopes[i] += fabs(colours[i + gap][c] - colours[i - gap][c]) / 2;
        peak = slopes[i] > slopes[peak] ? i : peak;
    }
    double foot = slopes[peak] / 3, weight = 0, moment = 0;
    int first = peak;
    while (first > 0 && slopes[first - 1] > foot)
        first--;
    for (int i = first; i <= 2 * half && slopes[i] > foot; i++) {
        weight += slopes[i] - foot;
        moment += (slopes[i] - foot) * (i - half);
    }
    return slopes[peak] >= LEAST_CONTRAST ? moment / weight : NAN;
}

typedef struct {
    double offset, slope; /* outward, at probe 0 and for each further probe */
    int support;
} trend;

/* Least squares through the offsets that lie near a guess. */
static trend refit(const double *offsets, trend guess, double tolerance)
{
    double n = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (int i = 0; i < PROBES; i++)
        if (fabs(offsets[i] - guess.offset - guess.slope * i) <= tolerance)
            n++, x += i, y += offsets[i], xx += i * i, xy += i * offsets[i];
    double slope = (n * xy - x * y) / (n * xx - x * x);
    return n < 2 ? (trend){0, 0, 0} : (trend){(y - slope * x) / n, slope, (int)n};
}

/* Legs and glare hide parts of an edge, so each pair of probes proposes a line for the rest to
 * vote on. */
static bool snap_side(const dp_image *photo, dp_point a, dp_point b, double reach, line *out)
{
    double length = dp_length(dp_minus(b, a)), offsets[PROBES];
    double spacing = 0.86 * length / (PROBES - 1), tolerance = 0.6 + MOST_BOW * length;
    line side = through(a, b);
    side.from = dp_advance(a, side.along, 0.07 * length);
    for (int i = 0; i < PROBES; i++)
        offsets[i] =
            probe(photo, (line){dp_advance(side.from, side.along, i * spacing), side.along}, reach);

    trend best = {0, 0, 0};
    for (int i = 0; i < PROBES; i++) {
        int other = (i + PROBES / 3) % PROBES;
        double slope = (offsets[other] - offsets[i]) / (other - i);
        trend tried = refit(offsets, (trend){offsets[i] - slope * i, slope, 0}, tolerance);
        best = tried.support > best.support ? tried : best;
    }
    best = refit(offsets, best, tolerance);
    dp_point inward = dp_across(side.along), first = dp_advance(side.from, inward, -best.offset);
    *out = through(first, dp_advance(dp_advance(first, side.along, spacing), inward, -best.slope));
    return best.support > PROBES / 2;
}

bool dp_quad_snap(const dp_image *photo, double reach, dp_quad *quad)
{
    line sides[4];
    for (int i = 0; i < 4; i++)
        if (!snap_side(photo, quad->corners[i], quad->corners[(i + 1) % 4], reach, &sides[i]))
            return false;
    for (int i = 0; i < 4; i++) {
        if (!(dp_cross(sides[(i + 3) % 4].along, sides[i].along) > 0.3))
            return false;
        quad->corners[i] = crossing(sides[(i + 3) % 4], sides[i]);
    }
    return true;
}

/* The images of the square's two half-sides and of its centre, in homogeneous form. A diagonal's
 * ends are centre +- (u + v) or +- (u - v), and the nearer to the centre is the farther away. */
static void columns_of(const dp_quad *quad, double u[3], double v[3], double centre[3])
{
    dp_point middle = dp_quad_centre(quad);
    double diagonals[2][3];
    for (int i = 0; i < 2; i++) {
        dp_point start = quad->corners[i], end = quad->corners[i + 2];
        double weight = 2 * dp_length(dp_minus(start, middle)) / dp_length(dp_minus(start, end));
        diagonals[i][0] = weight * end.x - middle.x;
        diagonals[i][1] = weight * end.y - middle.y;
        diagonals[i][2] = weight - 1;
    }
    for (int i = 0; i < 3; i++) {
        u[i] = (diagonals[0][i] - diagonals[1][i]) / 2;
        v[i] = (diagonals[0][i] + diagonals[1][i]) / 2;
        centre[i] = (double[]){middle.x, middle.y, 1}[i];
    }
}

void dp_quad_to_square(const dp_quad *quad, double side, double homography[3][3])
{
    double columns[3][3], determinant = 0;
    columns_of(quad, columns[0], columns[1], columns[2]);
    for (int row = 0; row < 3; row++) {
        const double *a = columns[(row + 1) % 3], *b = columns[(row + 2) % 3];
        for (int i = 0; i < 3; i++)
            homography[row][i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
        determinant += homography[row][0] * columns[row][0];
    }
    for (int row = 0; row < 3; row++)
        for (int i = 0; i < 3; i++)
            homography[row][i] *= (row < 2 ? side / 2 : 1) / determinant;
}

/* With a focal length, the two half-sides become vectors in space, and a square's are equal and at
 * right angles. */
double dp_quad_least_aspect(const dp_quad *quad, int photo_width, int photo_height)
{
    double u[3], v[3], centre[3], least = INFINITY, focal = LENSES[0];
    columns_of(quad, u, v, centre);
    dp_point axis = {photo_width / 2.0, photo_height / 2.0};
    dp_point a = dp_advance((dp_point){u[0], u[1]}, axis, -u[2]);
    dp_point b = dp_advance((dp_point){v[0], v[1]}, axis, -v[2]);
    while (focal < LENSES[1]) {
        double pixels = focal * dp_max(photo_width, photo_height);
        double deep_a = pixels * u[2], deep_b = pixels * v[2];
        double aa = dp_dot(a, a) + deep_a * deep_a, bb = dp_dot(b, b) + deep_b * deep_b;
        double ab = dp_dot(a, b) + deep_a * deep_b;
        double spread = sqrt((aa - bb) * (aa - bb) + 4 * ab * ab);
        least = dp_fmin(least, sqrt((aa + bb + spread) / (aa + bb - spread)));
        focal *= 1.04;
    }
    return least;
}
