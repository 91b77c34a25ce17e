#include "tests/unit.h"

#include <string.h>

#include "engine/base/exact.h"
#include "engine/base/numbers.h"
#include "geometry/shape/outline.h"

static void set_block(dp_mask *mask, int left, int top, int width, int height, int value)
{
    for (int y = top; y < top + height; y++)
        memset(mask->pixels + y * mask->width + left, value, (size_t)width);
}

static dp_features measure(const dp_mask *mask, dp_outline *outline)
{
    dp_features features;
    assert_ok(dp_outline_trace(mask, outline, &err));
    assert_ok(dp_outline_measure(outline, &features, &err));
    return features;
}

static void an_empty_mask_has_no_outline(void **state)
{
    (void)state;
    for (int side = 0; side < 3; side++) {
        dp_mask mask;
        dp_outline outline;
        assert_ok(dp_mask_create(5, 5, side, 2, &mask, &err));
        dp_features features = measure(&mask, &outline);
        assert_int_equal(outline.count, 0);
        assert_true(features.area == 0 && isnan(features.aspect) && isnan(features.compactness));
        dp_outline_free(&outline);
        dp_mask_free(&mask);
    }
}

static void the_largest_piece_is_traced_in_place_over_its_holes(void **state)
{
    (void)state;
    dp_mask mask;
    dp_outline outline;
    assert_ok(dp_mask_create(1000, -7, 100, 50, &mask, &err));
    set_block(&mask, 0, 0, 10, 10, 1);
    set_block(&mask, 20, 20, 80, 30, 1);
    set_block(&mask, 40, 30, 10, 10, 0);
    assert_int_equal(dp_mask_area(&mask), 2400);

    dp_features features = measure(&mask, &outline);
    assert_near(outline.stray, 100.0 / 2400, 1e-12);
    assert_near(features.area, 2400, 1e-3);
    assert_near(features.perimeter, 220, 1e-3);
    assert_near(features.length, 80, 1e-3);
    assert_near(features.width, 30, 1e-3);
    assert_near(features.aspect, 80.0 / 30, 1e-5);
    assert_near(features.compactness, 4 * DP_PI * 2400 / (220 * 220), 1e-5);
    assert_near(features.diameter, 2 * sqrt(2400 / DP_PI), 1e-3);
    for (int i = 0; i < outline.count; i++) {
        dp_point p = outline.points[i];
        assert_near(fmax(fabs(p.x - 1060) - 40, fabs(p.y - 28) - 15), 0, 1e-3);
    }
    dp_outline_free(&outline);
    dp_mask_free(&mask);
}

static void lines_keep_their_length(void **state)
{
    (void)state;
    for (int length = 20; length < 1500; length += 37 * thinning())
        for (int width = 1; width < 5; width++) {
            dp_mask mask;
            dp_outline outline;
            assert_ok(dp_mask_create(0, 0, length, width, &mask, &err));
            set_block(&mask, 0, 0, length, width, 1);
            assert_near(measure(&mask, &outline).length, length, 1 + length / 200.0);
            dp_outline_free(&outline);
            dp_mask_free(&mask);
        }
}

static void noise_gives_finite_outlines_near_the_mask(void **state)
{
    (void)state;
    dp_random random = {1};
    for (int trial = 0; trial < rounds(3000); trial++) {
        int most = trial % 10 ? 8 : 70, percent = dp_random_int(&random, 30, 100);
        int width = dp_random_int(&random, 1, most), height = dp_random_int(&random, 1, most);
        dp_mask mask;
        dp_outline outline;
        assert_ok(dp_mask_create(0, 0, width, height, &mask, &err));
        for (int i = 0; i < width * height; i++)
            mask.pixels[i] = i == 0 || dp_random_int(&random, 0, 99) < percent;
        dp_features features = measure(&mask, &outline);
        assert_true(features.perimeter > 0 && features.compactness <= 1);
        assert_true(features.width <= features.length);
        for (int i = 0; i < outline.count; i++) {
            assert_near(outline.points[i].x, width / 2.0, width / 2.0 + 5);
            assert_near(outline.points[i].y, height / 2.0, height / 2.0 + 5);
        }
        dp_outline_free(&outline);
        dp_mask_free(&mask);
    }
}

static void flat_outlines_have_no_aspect(void **state)
{
    (void)state;
    dp_point points[] = {{1, 1}, {1, 1}, {4, 5}, {7, 9}};
    const double lengths[] = {0, 0, 5, 10};
    for (int count = 1; count <= DP_COUNT(points); count++) {
        dp_features features;
        assert_ok(dp_outline_measure(&(dp_outline){points, count, 0}, &features, &err));
        assert_near(features.length, lengths[count - 1], 1e-9);
        assert_true(isnan(features.aspect));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_mask_has_no_outline),
        cmocka_unit_test(the_largest_piece_is_traced_in_place_over_its_holes),
        cmocka_unit_test(lines_keep_their_length),
        cmocka_unit_test(noise_gives_finite_outlines_near_the_mask),
        cmocka_unit_test(flat_outlines_have_no_aspect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
