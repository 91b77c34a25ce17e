#include "geometry/shape/arc.h"

static dp_point in_frame(const dp_arc *arc, dp_point vector)
{
    return (dp_point){dp_dot(arc->axis, vector), dp_cross(arc->axis, vector)};
}

/* How far a point of the arc's frame lies on its inner side, and which way that is. */
static double height(const dp_arc *arc, dp_point p, dp_point *gradient)
{
    *gradient = (dp_point){-arc->slope - 2 * arc->bend * p.x, 1 - 2 * arc->bend * p.y};
    return p.y - arc->offset - arc->slope * p.x - arc->bend * dp_dot(p, p);
}

/* Weighted least squares. A crack that the edge meets almost end on, such as the one step in a
 * nearly level side, places it far more exactly than the others do. The less
 * `evenness`, the more such cracks count. */
static void refine(dp_arc *arc, const dp_crack *cracks, int count, bool straight, double evenness)
{
    double n = 0, u = 0, v = 0, r = 0, uu = 0, uv = 0, ur = 0, rr = 0, rv = 0;
    for (int i = 0; i < count; i++) {
        dp_point p = in_frame(arc, dp_minus(cracks[i].middle, arc->origin)), normal;
        height(arc, p, &normal);
        double span = dp_dot(normal, in_frame(arc, cracks[i].inward));
        double weight = 1 / (span * span + evenness), square = dp_dot(p, p);
        n += weight, u += weight * p.x, v += weight * p.y, r += weight * square;
        uu += weight * p.x * p.x, uv += weight * p.x * p.y, ur += weight * p.x * square;
        rr += weight * square * square, rv += weight * square * p.y;
    }
    uu -= u * u / n, uv -= u * v / n, ur -= u * r / n, rr -= r * r / n, rv -= r * v / n;
    double determinant = uu * rr - ur * ur;
    arc->bend = straight || determinant < 1e-9 ? 0 : (uu * rv - ur * uv) / determinant;
    arc->slope = uu < 1e-9 ? 0 : (uv - arc->bend * ur) / uu;
    arc->offset = (v - arc->slope * u - arc->bend * r) / n;
}

dp_arc dp_arc_fit(const dp_crack *cracks, int count, bool straight)
{
    dp_arc arc = {.origin = cracks[count / 2].middle,
                  .axis = dp_unit(dp_minus(cracks[count - 1].middle, cracks[0].middle))};
    if (!straight) /* the weights need a first idea of the arc's direction at each crack */
        refine(&arc, cracks, count, straight, 1);
    refine(&arc, cracks, count, straight, 0.06);
    for (int i = 0; i < count; i++) {
        dp_point p = in_frame(&arc, dp_minus(cracks[i].middle, arc.origin)), normal;
        double distance = fabs(height(&arc, p, &normal));
        double miss = distance - dp_dot(normal, in_frame(&arc, cracks[i].inward)) / 2;
        arc.misfit += miss > 0 ? miss * miss : 0;
    }
    arc.misfit /= count;
    return arc;
}

dp_ray dp_arc_passing(const dp_arc *arc, const dp_crack *crack)
{
    dp_point point = crack->middle, gradient;
    double distance = height(arc, in_frame(arc, dp_minus(point, arc->origin)), &gradient);
    dp_point normal = dp_advance(dp_advance((dp_point){0, 0}, arc->axis, gradient.x),
                                 dp_across(arc->axis), gradient.y);

    /* The normal is about 1 long, except inside the tight arc that fits a hairpin. */
    double square = dp_dot(normal, normal);
    return (dp_ray){dp_advance(point, normal, -distance / (square > 0.5 ? square : 0.5)),
                    {normal.y, -normal.x}};
}
