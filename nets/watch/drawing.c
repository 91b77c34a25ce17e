/* A picture of what one frame showed. */
#include <math.h>

#include "engine/base/fail.h"
#include "geometry/photo/draw.h"
#include "nets/watch/tank.h"

static dp_status draw_box(dp_image *photo, dp_sighting thing, dp_colour colour, dp_error *err)
{
    dp_box b = thing.box;
    dp_point rim[] = {{b.x1, b.y1}, {b.x2, b.y1}, {b.x2, b.y2}, {b.x1, b.y2}, {b.x1, b.y1}};
    return dp_draw_line(photo, rim, thing.score > 0 ? 5 : 0, colour, err);
}

dp_status dp_observation_draw(dp_image *photo, const char *tank, const dp_observation *seen,
                              FILE *to, dp_error *err)
{
    static const dp_colour HIPS[DP_HIP_POINTS] = {
        {0, 255, 255}, {255, 150, 0}, {150, 255, 150}, {255, 0, 0}}; /* as in the paper */
    dp_tank_state posture = seen->posture == DP_STRESSED ? DP_TANK_STRESS : DP_TANK_NORMAL;
    DP_TRY(draw_box(photo, seen->lobster, dp_state_colour(posture), err));
    DP_TRY(draw_box(photo, seen->shell, dp_state_colour(DP_TANK_MOULTED), err));
    for (int i = 0; i < DP_HIP_POINTS; i++)
        if (seen->hips[i].score >= DP_SURE_POINT)
            DP_TRY(dp_draw_dot(photo, (dp_point){seen->hips[i].x, seen->hips[i].y}, HIPS[i], err));

    char text[DP_TANK_NAME_SIZE + 32];
    snprintf(text, sizeof text, "%s %s %s", tank, dp_tank_stage(seen->state),
             dp_tank_state_name(seen->state));
    bool lobster_is_low = seen->lobster.box.y1 + seen->lobster.box.y2 > (float)photo->height;
    dp_draw_label(photo, text, (dp_point){0, lobster_is_low ? 0 : photo->height},
                  dp_state_colour(seen->state));
    return dp_image_write(photo, DP_JPEG, to, err);
}
