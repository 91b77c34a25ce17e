#include "geometry/resize/placement.h"

#include <math.h>

#include "engine/base/exact.h"
#include "engine/base/fail.h"
#include "engine/base/numbers.h"

static dp_letterbox in_corner(const dp_placement *rule, int width, int height)
{
    return (dp_letterbox){
        width, height,
        .canvas_width = rule->step ? dp_round_up(width, rule->step) : rule->canvas_width,
        .canvas_height = rule->step ? dp_round_up(height, rule->step) : rule->canvas_height};
}

static dp_letterbox scaled_into_corner(const dp_placement *rule, int width, int height)
{
    double scale =
        dp_fmin((double)rule->canvas_width / width, (double)rule->canvas_height / height);
    return in_corner(rule, dp_max((int)(width * scale + 0.5), 1),
                     dp_max((int)(height * scale + 0.5), 1));
}

static int centring(const dp_placement *rule, int side, int canvas)
{
    int spare = canvas - side;
    return spare >= 0 || rule->crop_rounds_down ? spare / 2 : (int)rint(spare / 2.0);
}

static dp_letterbox centred(const dp_placement *rule, int width, int height)
{
    return (dp_letterbox){width,
                          height,
                          centring(rule, width, rule->canvas_width),
                          centring(rule, height, rule->canvas_height),
                          rule->canvas_width,
                          rule->canvas_height};
}

/* torchvision rounds the longer side down. timm, which also covers oblongs, rounds those to even.
 */
static dp_letterbox covering(const dp_placement *rule, int width, int height)
{
    int64_t side = rule->resize[0], shorter = dp_min(width, height);
    if (side == rule->resize[1])
        return centred(rule, (int)(side * width / shorter), (int)(side * height / shorter));
    double shrinkage = dp_fmin((double)height / rule->resize[0], (double)width / rule->resize[1]);
    return centred(rule, (int)rint(width / shrinkage), (int)rint(height / shrinkage));
}

dp_status dp_place(const dp_placement *rule, int photo_width, int photo_height, dp_letterbox *out,
                   dp_error *err)
{
    switch (rule->fit) {
    case DP_LETTERBOX:
        *out = dp_letterbox_fit(photo_width, photo_height, rule->canvas_width, rule->canvas_height,
                                rule->step);
        return DP_OK;
    case DP_TOP_LEFT:
        *out = scaled_into_corner(rule, photo_width, photo_height);
        return DP_OK;
    case DP_STRETCH:
        *out = centred(rule, rule->resize[1], rule->resize[0]);
        return DP_OK;
    case DP_SHORTER_SIDE:
        *out = covering(rule, photo_width, photo_height);
        return DP_OK;
    default:
        *out = in_corner(rule, photo_width, photo_height);
        if (photo_width <= out->canvas_width && photo_height <= out->canvas_height)
            return DP_OK;
        return dp_fail(err, DP_BAD_ARGUMENT, "the model takes photos of up to %dx%d, not %dx%d",
                       out->canvas_width, out->canvas_height, photo_width, photo_height);
    }
}
