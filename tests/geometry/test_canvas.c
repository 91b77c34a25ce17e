/* The letterbox on photos of any size, mainly for the sanitizers. */
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/letterbox.h"

static void a_flat_photo_stays_flat_inside_its_padding(void **state)
{
    (void)state;
    static const float levels[3][256] = {{[200] = 1}, {[200] = 2}, {[200] = 3}};
    dp_random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        dp_image photo;
        int width = dp_random_int(&random, 1, 90), height = dp_random_int(&random, 1, 90);
        assert_ok(dp_image_create(width, height, &photo, &err));
        memset(photo.pixels, 200, photo.stride * height);
        dp_letterbox box = dp_letterbox_fit(width, height, 64, 48, trial % 2 * 16);
        int size = box.canvas_width * box.canvas_height * 3;
        float *out = malloc(size * sizeof *out);
        assert_ok(dp_letterbox_fill(&photo, &box, 114, levels, false, out, 1, &err));
        for (int i = 0; i < size; i++) {
            int x = i / 3 % box.canvas_width - box.left, y = i / 3 / box.canvas_width - box.top;
            bool inside = x >= 0 && y >= 0 && x < box.width && y < box.height;
            assert_near(out[i], inside ? i % 3 + 1 : 0, 0);
        }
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
