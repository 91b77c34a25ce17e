#include "geometry/threshold/findings.h"

#include <stdlib.h>

#include "engine/base/exact.h"

void dp_findings_add(dp_pool *pool, dp_findings *found, dp_region region, dp_verdict verdict)
{
    if (verdict.negligible)
        return;
    dp_region copy = dp_region_or(pool, region, (dp_region){0});
    found->list[found->count] =
        (dp_finding){copy, dp_region_bounds(region), verdict, dp_region_area(region), found->count};
    found->count++;
}

void dp_findings_doubt(dp_findings *found, int first, const char *doubt)
{
    for (int i = first; i < found->count; i++)
        if (!found->list[i].verdict.doubt)
            found->list[i].verdict.doubt = doubt;
}

static int largest_first(const void *first, const void *second)
{
    const dp_finding *a = first, *b = second;
    return a->area != b->area ? (a->area < b->area ? 1 : -1) : a->order - b->order;
}

static bool is_letter_beside(const dp_finding *letter, const dp_finding *thing)
{
    if (letter == thing || !letter->verdict.letter_sized || !letter->verdict.letter_shaped)
        return false;
    dp_window box = letter->bounds;
    dp_window reach = dp_window_grow(box, dp_max(box.right - box.left, box.bottom - box.top));
    return dp_window_area(dp_window_overlap(reach, thing->bounds)) > 0;
}

/* A label of the ground's own colour shows only its writing. */
static void doubt_writing(dp_findings *found)
{
    for (int i = 0; i < found->count; i++) {
        dp_finding *thing = &found->list[i];
        for (int k = 0; k < found->count && thing->verdict.letter_sized && !thing->verdict.doubt;
             k++)
            if (is_letter_beside(&found->list[k], thing))
                thing->verdict.doubt = "may be writing";
    }
}

static void doubt_stains(dp_findings *found)
{
    double boldest = 0;
    for (int i = 0; i < found->count; i++)
        if (!found->list[i].verdict.doubt)
            boldest = dp_fmax(boldest, found->list[i].verdict.contrast);
    for (int i = 0; i < found->count; i++)
        if (!found->list[i].verdict.doubt && found->list[i].verdict.contrast < 0.4 * boldest)
            found->list[i].verdict.doubt = "far fainter than another animal and may be a stain";
}

/* Where most things are doubtful, the few that pass have probably done so by luck. Small bold
 * marks, such as the figures on a clear ruler, do not count. */
static void doubt_clutter(dp_findings *found)
{
    int sound = 0, doubtful = 0;
    for (int i = 0; i < found->count; i++) {
        dp_verdict verdict = found->list[i].verdict;
        sound += !verdict.doubt;
        doubtful += verdict.doubt && !verdict.man_made && !(verdict.small && verdict.contrast > 8);
    }
    if (doubtful >= 6 && doubtful > 2 * sound)
        dp_findings_doubt(found, 0, DP_CLUTTERED);
}

/* Beside something far larger, a thing may be a lost claw, and a small one is debris. */
static void sort_out_scraps(dp_findings *found)
{
    double scrap_area = 0;
    int kept = 0;
    for (int i = 0; i < found->count; i++) {
        dp_finding thing = found->list[i];
        if (scrap_area == 0 && !thing.verdict.man_made)
            scrap_area = thing.area / (thing.verdict.doubt ? 4 : 8);
        if (thing.area < scrap_area && !thing.verdict.doubt)
            thing.verdict.doubt = "far smaller than another thing in the photo";
        if (thing.area >= scrap_area || !thing.verdict.small)
            found->list[kept++] = thing;
    }
    found->count = kept;
}

int dp_findings_publish(dp_pool *pool, dp_findings *found, dp_blob **blobs)
{
    qsort(found->list, (size_t)found->count, sizeof *found->list, largest_first);
    if (found->count == DP_MOST_FINDINGS)
        dp_findings_doubt(found, 0, "one of too many things in the photo");
    doubt_writing(found);
    doubt_stains(found);
    doubt_clutter(found);
    sort_out_scraps(found);

    dp_blob *list = calloc((size_t)found->count + 1, sizeof *list);
    int count = 0;
    for (; list && count < found->count; count++) {
        list[count].doubt = found->list[count].verdict.doubt;
        pool->failed |=
            dp_region_to_mask(found->list[count].region, &list[count].mask, NULL) != DP_OK;
    }
    pool->failed |= !list;
    if (pool->failed) {
        dp_blobs_free(list, count);
        return 0;
    }
    *blobs = list;
    return count;
}

void dp_blobs_free(dp_blob *blobs, int count)
{
    for (int i = 0; i < count; i++)
        dp_mask_free(&blobs[i].mask);
    free(blobs);
}
