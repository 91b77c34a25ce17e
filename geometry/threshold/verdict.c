#include "geometry/threshold/verdict.h"

#include "engine/base/exact.h"
#include "geometry/shape/morphology.h"
#include "geometry/threshold/form.h"

/* An antenna may leave the field; only what is as thick as the brush counts as cut. */
static bool is_cut(dp_pool *pool, dp_region piece, const dp_evidence *evidence)
{
    int brush = evidence->brush;
    dp_region near =
        dp_region_and(pool, evidence->silhouette->shape, dp_dilate(pool, piece, brush / 2 + 1));
    return dp_contact(pool, near, evidence->field) > 1.5 * brush + 2;
}

/* Ticks and figures give away a ruler whose ends are round. */
static bool is_printed_strip(dp_pool *pool, dp_region piece, dp_form form,
                             const dp_evidence *evidence)
{
    if (form.fill < 0.93 || form.solidity < 0.7)
        return false;
    dp_region inside = dp_erode(pool, dp_fill_hull(pool, piece), 2);
    dp_region print = dp_region_minus(pool, inside, evidence->silhouette->shape);
    return dp_pieces_over(dp_region_pieces(pool, print, DP_BY_CORNERS), 6).count >= 10;
}

/* Two thick parts of like size, where an animal has one. */
static bool has_two_trunks(dp_pool *pool, dp_region piece, int radius)
{
    dp_pieces cores = dp_region_pieces(pool, dp_erode(pool, piece, radius * 6 / 10), DP_BY_CORNERS);
    return cores.count >= 2 && dp_region_area(cores.list[1]) > 0.4 * dp_region_area(cores.list[0]);
}

/* A thin fringe of faint pixels is blur or shadow; a thick part may be the animal's. */
static bool has_faint_part(dp_pool *pool, dp_region piece, const dp_evidence *evidence)
{
    int brush = dp_max(evidence->brush, evidence->thumbnail->factor);
    dp_region faint = dp_region_minus(pool, evidence->silhouette->faint, piece);
    double area = dp_region_area(piece);
    return evidence->silhouette->lost > 0.03 * area ||
           dp_region_area(dp_open(pool, faint, brush)) > 0.06 * area;
}

/* Gaps, offshoots or a ragged edge beyond what one animal's highlights and limbs would give. */
static bool is_tangled(dp_region piece, dp_form form, const dp_evidence *evidence)
{
    double solid = dp_region_shared(piece, evidence->silhouette->shape);
    double rest = dp_region_area(evidence->silhouette->shape) - solid;
    double most_raggedness = evidence->build == DP_SLENDER ? 2.2 : 1.6; /* a thin ring's is 2 */
    return solid < 0.88 * form.area || rest > form.area || form.raggedness > most_raggedness;
}

dp_verdict dp_verdict_on(dp_pool *pool, dp_region piece, const dp_evidence *evidence)
{
    dp_form form = dp_form_of(pool, piece, evidence->build);
    int radius = form.radius;
    double least_length = dp_fmax(20, 0.02 * evidence->photo_side), thickness = 2.0 * radius + 1;
    double slenderness = form.area / (thickness * thickness); /* a strip's length over width */
    double contact = dp_contact(pool, piece, evidence->field);
    dp_verdict verdict = {.small = form.length < 2 * least_length || radius < 4};
    verdict.negligible = form.length < least_length || radius < 2 || slenderness > 40 ||
                         (verdict.small && form.round) || contact * contact > 12 * form.area;
    if (verdict.negligible)
        return verdict;

    verdict.contrast = (double)evidence->silhouette->contrast / evidence->thumbnail->noise;
    bool slender = evidence->build == DP_SLENDER; /* and so may be a C or an S itself */
    verdict.letter_sized = form.length < (slender ? 0.06 : 0.16) * evidence->photo_side;
    verdict.letter_shaped = form.length < 2.2 * form.width && form.width > 1.5 * thickness;
    bool strip = form.boxy || is_printed_strip(pool, piece, form, evidence);
    verdict.man_made = strip || form.round;
    if (is_cut(pool, piece, evidence))
        verdict.doubt = "cut by the frame or by the tray's edge";
    else if (strip)
        verdict.doubt = "shaped like a ruler or label or plate";
    else if (form.round)
        verdict.doubt = "round like a coin or a dish";
    else if (form.cornered)
        verdict.doubt = DP_CORNERED;
    else if (verdict.small)
        verdict.doubt = "too small to tell from debris";
    else if (slenderness > (slender ? 30 : 12))
        verdict.doubt = "too slender or branched for one animal";
    else if (is_tangled(piece, form, evidence) || has_two_trunks(pool, piece, radius))
        verdict.doubt = "may be animals that touch";
    else if (verdict.contrast < 3)
        verdict.doubt = "too faint against the background";
    else if (has_faint_part(pool, piece, evidence))
        verdict.doubt = "a part or a shadow is half like the background";
    return verdict;
}
