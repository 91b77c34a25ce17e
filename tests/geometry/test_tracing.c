/* Centrelines of odd masks, mainly for the sanitizers. */
#include "tests/unit.h"

#include "geometry/centreline/centreline.h"
#include "geometry/shape/plane.h"

/* A wandering stroke of square dabs, which may cross itself and run off the window. */
static void scribble(dp_mask *mask, dp_random *random)
{
    dp_point at = {dp_random_real(random, 0, mask->width), dp_random_real(random, 0, mask->height)};
    int radius = dp_random_int(random, 0, 6);
    double angle = dp_random_real(random, 0, 7), bend = dp_random_real(random, -0.08, 0.08);
    for (int step = dp_random_int(random, 0, 150); step >= 0; step--) {
        at = dp_advance(at, (dp_point){cos(angle + bend * step), sin(angle + bend * step)}, 1);
        for (int y = (int)at.y - radius; y <= (int)at.y + radius; y++)
            for (int x = (int)at.x - radius; x <= (int)at.x + radius; x++)
                if (dp_within(x, mask->width) && dp_within(y, mask->height))
                    mask->pixels[y * mask->width + x] = 1;
    }
}

static void any_mask_gives_a_line_on_it_or_a_doubt(void **state)
{
    (void)state;
    dp_random random = {1};
    int sure = 0;
    for (int trial = 0; trial < rounds(600); trial++) {
        int width = dp_random_int(&random, 0, trial % 7 ? 120 : 3);
        int height = dp_random_int(&random, 0, trial % 5 ? 120 : 3);
        dp_mask mask;
        dp_centreline line;
        assert_ok(dp_mask_create(trial % 2 * 5000, 0, width, height, &mask, &err));
        for (int i = trial % 4; i > 0; i--)
            scribble(&mask, &random);
        for (int i = 0; i < width * height && trial % 3 == 0; i++)
            mask.pixels[i] ^= dp_random_int(&random, 0, 99) < trial % 100;

        assert_ok(dp_centreline_trace(&mask, &line, &err));
        assert_true(isfinite(line.length) && (line.length > 0 || line.doubt));
        for (int i = 0; i < DP_STATIONS && !line.doubt; i++) {
            assert_near(line.points[i].x, mask.x + width / 2.0, width / 2.0 + 12);
            assert_near(line.points[i].y, height / 2.0, height / 2.0 + 12);
        }
        sure += !line.doubt;
        dp_mask_free(&mask);
    }
    assert_in_range(sure, rounds(600) / 10, rounds(600) * 2 / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_mask_gives_a_line_on_it_or_a_doubt)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
