/* A blur would shrink curves and round corners off. Instead the edge is cut at its corners, and
 * lines and arcs of many lengths are fitted between them. Each votes for where its cracks lie,
 * with a weight that grows with its length and falls steeply once it contradicts the mask.
 * The constants were chosen for the least error on rendered shapes 100 to 200 pixels long. */
#include "geometry/shape/smooth.h"

enum {
    SHORTEST = 6, /* cracks in a fitted stretch */
    LONGEST = 400,
    ARM = 14, /* cracks on each side of a corner that must agree with it */
};

typedef struct {
    dp_point shift, direction; /* weighted sums */
    double weight;
} vote;

static void add_vote(vote *sum, vote more, double times)
{
    sum->shift = dp_advance(sum->shift, more.shift, times);
    sum->direction = dp_advance(sum->direction, more.direction, times);
    sum->weight += more.weight * times;
}

/* A line has less freedom than an arc, so its fitting well says more. */
static double trust(const dp_arc *arc, int count)
{
    double merit = count / (arc->misfit + 0.0002);
    return merit * merit * merit * (arc->bend == 0 ? 4 : 1);
}

static dp_arc best_fit(const dp_crack *cracks, int count)
{
    dp_point chord = dp_minus(cracks[count - 1].middle, cracks[0].middle);
    double sag = dp_cross(chord, dp_minus(cracks[count / 2].middle, cracks[0].middle));
    if (sag * sag > 4 * dp_dot(chord, chord)) /* over 2 pixels: no line can fit */
        return dp_arc_fit(cracks, count, false);
    dp_arc line = dp_arc_fit(cracks, count, true), perfect_arc = {.bend = 1};
    if (trust(&line, count) >= trust(&perfect_arc, count))
        return line;
    dp_arc arc = dp_arc_fit(cracks, count, false);
    return trust(&line, count) >= trust(&arc, count) ? line : arc;
}

/* A fit is least sure at its ends, and fades there so that neighbours join smoothly. */
static void cast_votes(const dp_crack *cracks, int count, vote *votes)
{
    dp_arc arc = best_fit(cracks, count);
    double strength = trust(&arc, count) / ((double)count * count);
    for (int i = 0; i < count; i++) {
        double weight = strength * (i + 0.5) * (count - i - 0.5);
        dp_ray nearest = dp_arc_passing(&arc, &cracks[i]);
        add_vote(&votes[i], (vote){dp_minus(nearest.point, cracks[i].middle), nearest.direction, 1},
                 weight);
    }
}

typedef struct {
    int shortest;
    int overlap; /* how many stretches of each length cover a crack */
    int percent; /* each length, of the one before */
} effort;

/* A pixel's error matters less on a long edge, so it gets fewer fits. */
static effort effort_for(int count, dp_care care)
{
    if (care == DP_ROUGHLY)
        return (effort){SHORTEST, 1, 35};
    if (count < 900)
        return (effort){SHORTEST, 4, 70};
    return (effort){dp_clamp(count / 400, SHORTEST, LONGEST / 4), 2, 50};
}

/* Along `count` cracks from one corner to the next or, if `closed`, round a loop without any. */
static void vote_along(const dp_crack *cracks, int count, bool closed, effort work, vote *votes)
{
    int length = dp_min(LONGEST, closed ? count / 2 : count);
    do {
        int room = closed ? count : count - length;
        int steps = (int)(((int64_t)work.overlap * room + length - 1) / length);
        for (int step = 0; step < steps + !closed; step++) {
            int start = step ? (int)((int64_t)room * step / steps) : 0;
            cast_votes(cracks + start, length, votes + start);
        }
        length = length * work.percent / 100;
    } while (length >= work.shortest);
}

/* Where two rays' lines cross, if that is close to both. Pixels lose more of a sharper tip. */
static bool meet(dp_ray in, dp_ray out, dp_point *corner)
{
    double turn = dp_cross(in.direction, out.direction);
    if (fabs(turn) < 0.3) /* under 17 degrees, a blunt end would pass for a needle */
        return false;
    double along = dp_cross(dp_minus(out.point, in.point), out.direction) / turn;
    double reach = 1 + 1 / fabs(turn);
    *corner = dp_advance(in.point, in.direction, along);
    return fabs(along) < reach && dp_length(dp_minus(*corner, out.point)) < reach;
}

/* How badly a corner just before this crack explains the mask; infinite where there is none.
 * Bent arms count against it: they are more likely the flanks of a rounded tip. */
static double corner_misfit(const dp_crack *crack)
{
    const double cos_30 = 0.87, cos_40 = 0.75;
    dp_point coming = dp_minus(crack[-1].middle, crack[-ARM / 2].middle);
    dp_point going = dp_minus(crack[ARM / 2 - 1].middle, crack[0].middle);
    if (dp_dot(coming, going) > cos_30 * sqrt(dp_dot(coming, coming) * dp_dot(going, going)))
        return INFINITY;
    dp_arc before = best_fit(crack - ARM, ARM), after = best_fit(crack, ARM);
    double bend = fabs(before.bend) + fabs(after.bend);
    double misfit = before.misfit + after.misfit + 5 * bend * bend;
    dp_ray in = dp_arc_passing(&before, crack - 1), out = dp_arc_passing(&after, crack);
    dp_point corner;
    bool sharp = dp_dot(in.direction, out.direction) < cos_40 && meet(in, out, &corner);
    return sharp && misfit < 0.003 ? misfit : INFINITY;
}

/* Lists the cracks that follow a corner, which are more than half an arm apart. */
static int find_corners(const dp_crack *cracks, int count, double *misfits, int *corners)
{
    int found = 0;
    if (count < 3 * ARM)
        return 0;
    for (int i = 0; i < count; i++)
        misfits[i] = corner_misfit(cracks + i);
    for (int i = 0; i < count; i++) {
        bool best = isfinite(misfits[i]);
        for (int k = 1; best && k <= ARM / 2; k++)
            best = misfits[i] < misfits[(i + count - k) % count] &&
                   misfits[i] <= misfits[(i + k) % count];
        if (best)
            corners[found++] = i;
    }
    return found;
}

/* Stretches run on past the loop's end, so a crack's votes are in two places. */
static dp_ray elected(const dp_crack *cracks, const vote *votes, int count, int i)
{
    vote sum = votes[i];
    add_vote(&sum, votes[i + count], 1);
    return (dp_ray){dp_advance(cracks[i].middle, sum.shift, 1 / sum.weight),
                    dp_unit(sum.direction)};
}

dp_polygon dp_smooth_edge(dp_pool *pool, dp_edge edge, dp_care care)
{
    int count = edge.count;
    size_t size = (size_t)count;
    dp_crack *cracks = dp_pool_take(pool, ARM + 2 * size, sizeof *cracks);
    vote *votes = dp_pool_take(pool, 2 * size, sizeof *votes);
    double *misfits = dp_pool_take(pool, size, sizeof *misfits);
    int *corners = dp_pool_take(pool, size, sizeof *corners);
    dp_polygon curve = {dp_pool_take(pool, size, sizeof(dp_point)), count};
    if (!curve.points || count == 0)
        return (dp_polygon){0};
    for (size_t i = 0; i < ARM + 2 * size; i++)
        cracks[i] = edge.cracks[(i + (size - 1) * ARM) % size];
    cracks += ARM;

    int corner_count = find_corners(cracks, count, misfits, corners);
    if (corner_count == 0)
        vote_along(cracks, count, true, effort_for(count, care), votes);
    for (int k = 0; k < corner_count; k++) {
        int start = corners[k], end = k + 1 < corner_count ? corners[k + 1] : corners[0] + count;
        vote_along(cracks + start, end - start, false, effort_for(count, care), votes + start);
    }

    for (int i = 0; i < count; i++)
        curve.points[i] = elected(cracks, votes, count, i).point;
    for (int k = 0; k < corner_count; k++) {
        int before = (corners[k] + count - 1) % count, after = corners[k];
        dp_point corner;
        if (meet(elected(cracks, votes, count, before), elected(cracks, votes, count, after),
                 &corner))
            curve.points[before] = curve.points[after] = corner; /* either may overshoot it */
    }
    return curve;
}
