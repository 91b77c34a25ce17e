/* Each placement and resize on photos of any size, mainly for the sanitizers. */
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/resize/antialias.h"
#include "geometry/resize/placement.h"

static void a_flat_photo_stays_flat_inside_its_padding(void **state)
{
    (void)state;
    static const float levels[3][256] = {{[200] = 1}, {[200] = 2}, {[200] = 3}};
    dp_random random = {1};
    for (int trial = 0; trial < rounds(300); trial++) {
        dp_image photo;
        int width = dp_random_int(&random, 1, 90), height = dp_random_int(&random, 1, 90);
        assert_ok(dp_image_create(width, height, &photo, &err));
        memset(photo.pixels, 200, photo.stride * height);
        dp_placement rule = {trial % DP_UNSCALED, 64, 48, trial % 3 * 8, {40 + trial % 31, 70}, 0};
        dp_letterbox box;
        assert_ok(dp_place(&rule, width, height, &box, &err));
        int size = box.canvas_width * box.canvas_height * 3;
        float *out = malloc(size * sizeof *out);
        assert_ok(dp_letterbox_fill(&photo, &box, 114, levels, false, out, 1, &err));
        for (int i = 0; i < size; i++) {
            int x = i / 3 % box.canvas_width - box.left, y = i / 3 / box.canvas_width - box.top;
            bool inside = x >= 0 && y >= 0 && x < box.width && y < box.height;
            assert_near(out[i], inside ? i % 3 + 1 : 0, 0);
        }
        dp_image shown;
        assert_ok(dp_antialias(&photo, &box, trial % 5 < 2, 1, &shown, &err));
        assert_int_equal(shown.width, box.width < 64 ? box.width : 64);
        for (size_t i = 0; i < shown.stride * shown.height; i++)
            assert_int_equal(shown.pixels[i], 200);
        dp_image_free(&shown);
        free(out);
        dp_image_free(&photo);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flat_photo_stays_flat_inside_its_padding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
