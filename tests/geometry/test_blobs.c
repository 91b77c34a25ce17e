/* The threshold route on odd photos, mainly for the sanitizers. */
#include "tests/unit.h"

#include <string.h>

#include "engine/base/exact.h"
#include "geometry/threshold/threshold.h"

static void paint_ellipse(dp_image *image, double x, double y, double a, double b, uint64_t colour)
{
    for (int j = 0; j < image->height; j++)
        for (int i = 0; i < image->width; i++) {
            double u = (i + 0.5 - x) / a, v = (j + 0.5 - y) / b;
            if (u * u + v * v < 1)
                memcpy(dp_image_at(image, i, j), &colour, 3);
        }
}

static void an_ellipse_in_a_cropped_photo(void **state)
{
    (void)state;
    dp_image image;
    dp_blob *blobs;
    int count;
    assert_ok(dp_image_create(500, 301, &image, &err));
    paint_ellipse(&image, 200, 150, 120, 40, 0xc0c0c0);
    paint_ellipse(&image, 460, 150, 30, 90, 0xc0c0c0);
    image.width = 401;
    assert_ok(dp_threshold_find(&image, DP_STOCKY, NULL, &blobs, &count, &err));
    assert_int_equal(count, 1);
    assert_null(blobs[0].doubt);
    assert_near(dp_mask_area(&blobs[0].mask) / (DP_PI * 120 * 40), 1, 0.005);
    assert_near(blobs[0].mask.x, 80, 1);
    dp_blobs_free(blobs, count);
    dp_image_free(&image);
}

static void any_photo_gives_ordered_masks_inside_it(void **state)
{
    (void)state;
    dp_random random = {1};
    int total = 0;
    for (int trial = 0; trial < rounds(400); trial++) {
        int width = dp_random_int(&random, 1, trial % 2 ? 260 : 9);
        int height = dp_random_int(&random, 1, trial % 3 ? 260 : 9), count;
        dp_image image;
        dp_blob *blobs;
        assert_ok(dp_image_create(width, height, &image, &err));
        for (int i = dp_random_int(&random, 0, 12); i > 0; i--) {
            double x = dp_random_real(&random, 0, width), y = dp_random_real(&random, 0, height);
            double a = dp_random_real(&random, 1, 12 * i), b = dp_random_real(&random, 1, 8 * i);
            paint_ellipse(&image, x, y, a, b, dp_random_bits(&random));
        }
        for (int i = 0, noise = trial % 5 ? 3 : 255; i < 3 * width * height; i++)
            image.pixels[i] ^= dp_random_bits(&random) & noise;

        assert_ok(dp_threshold_find(&image, trial / 2 % 2, NULL, &blobs, &count, &err));
        for (int i = 0; i < count; i++) {
            const dp_mask *mask = &blobs[i].mask;
            assert_in_range(mask->x, 0, width - mask->width);
            assert_in_range(mask->y, 0, height - mask->height);
            assert_in_range(dp_mask_area(mask), 1, dp_mask_area(&blobs[i ? i - 1 : 0].mask));
        }
        total += count;
        dp_blobs_free(blobs, count);
        dp_image_free(&image);
    }
    assert_true(total > rounds(100));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ellipse_in_a_cropped_photo),
        cmocka_unit_test(any_photo_gives_ordered_masks_inside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
