/* Regions against the same operations done pixel by pixel. */
#include "tests/unit.h"

#include "geometry/shape/morphology.h"

enum { SIDE = 40, MARGIN = 8, SPAN = SIDE + 2 * MARGIN, TRIALS = 60 };

typedef struct {
    uint8_t pixels[SIDE * SIDE];
    dp_region region;
} picture;

static bool at(const picture *p, int x, int y)
{
    return x >= 0 && y >= 0 && x < SIDE && y < SIDE && p->pixels[y * SIDE + x];
}

static picture random_picture(dp_pool *pool, dp_random *random)
{
    picture p;
    int flips = dp_random_int(random, 0, 30), block = dp_random_int(random, 2, 14);
    uint64_t blocks = dp_random_bits(random);
    for (int i = 0; i < SIDE * SIDE; i++)
        p.pixels[i] = (blocks >> (i / SIDE / block * 7 + i % SIDE / block) % 64 & 1) ^
                      (dp_random_int(random, 0, 99) < flips * flips / 20);
    p.region = dp_region_of_mask(pool, &(dp_mask){0, 0, SIDE, SIDE, p.pixels});
    return p;
}

static void set_operations(void **state)
{
    (void)state;
    dp_pool pool = {0};
    dp_random random = {1};
    for (int trial = 0; trial < rounds(TRIALS); trial++) {
        picture a = random_picture(&pool, &random), b = random_picture(&pool, &random);
        dp_region both = dp_region_and(&pool, a.region, b.region);
        dp_region either = dp_region_or(&pool, a.region, b.region);
        dp_region rest = dp_region_minus(&pool, a.region, b.region);
        int shared = 0;
        for (int i = 0; i < SPAN * SPAN; i++) {
            int x = i % SPAN - MARGIN, y = i / SPAN - MARGIN;
            bool in_a = at(&a, x, y), in_b = at(&b, x, y);
            assert_int_equal(dp_region_holds(both, x, y), in_a && in_b);
            assert_int_equal(dp_region_holds(either, x, y), in_a || in_b);
            assert_int_equal(dp_region_holds(rest, x, y), in_a && !in_b);
            shared += in_a && in_b;
        }
        assert_near(dp_region_shared(a.region, b.region), shared, 0);
    }
    assert_ok(dp_pool_close(&pool, &err));
}

static void erosion_and_dilation(void **state)
{
    (void)state;
    dp_pool pool = {0};
    dp_random random = {2};
    for (int trial = 0; trial < rounds(TRIALS); trial++) {
        int radius = trial % 6;
        picture a = random_picture(&pool, &random);
        dp_region eroded = dp_erode(&pool, a.region, radius);
        dp_region dilated = dp_dilate(&pool, a.region, radius);
        for (int i = 0; i < SPAN * SPAN; i++) {
            int x = i % SPAN - MARGIN, y = i / SPAN - MARGIN;
            bool all = true, any = false;
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++)
                    if (hypot(dx, dy) < radius + 0.5) {
                        all &= at(&a, x + dx, y + dy);
                        any |= at(&a, x + dx, y + dy);
                    }
            assert_int_equal(dp_region_holds(eroded, x, y), all);
            assert_int_equal(dp_region_holds(dilated, x, y), any);
        }
    }
    assert_ok(dp_pool_close(&pool, &err));
}

static int flood(picture *p, int x, int y, dp_joining joining)
{
    if (!at(p, x, y))
        return 0;
    p->pixels[y * SIDE + x] = 0;
    int area = 1;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (joining == DP_BY_CORNERS || dx * dy == 0)
                area += flood(p, x + dx, y + dy, joining);
    return area;
}

static void pieces_are_those_of_a_flood_fill(void **state)
{
    (void)state;
    dp_pool pool = {0};
    dp_random random = {3};
    for (int trial = 0; trial < rounds(TRIALS); trial++) {
        dp_joining joining = trial % 2 ? DP_BY_SIDES : DP_BY_CORNERS;
        picture a = random_picture(&pool, &random);
        dp_pieces pieces = dp_region_pieces(&pool, a.region, joining);
        for (int i = 0, before = SIDE * SIDE; i < pieces.count; i++) {
            int area = flood(&a, pieces.list[i].runs[0].left, pieces.list[i].runs[0].y, joining);
            assert_near(dp_region_area(pieces.list[i]), area, 0);
            assert_in_range(area, 1, before);
            before = area;
        }
        assert_int_equal(dp_mask_area(&(dp_mask){0, 0, SIDE, SIDE, a.pixels}), 0);
    }
    assert_ok(dp_pool_close(&pool, &err));
}

static void running_out_of_memory_sticks(void **state)
{
    (void)state;
    dp_pool pool = {0};
    dp_region block = dp_region_of_window(&pool, (dp_window){0, 0, 9, 9});
    assert_null(dp_pool_take(&pool, SIZE_MAX, 2));
    assert_int_equal(dp_fill_hull(&pool, block).count + dp_dilate(&pool, block, 2).count, 0);
    assert_int_equal(dp_pool_close(&pool, NULL), DP_NO_MEMORY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_operations),
        cmocka_unit_test(erosion_and_dilation),
        cmocka_unit_test(pieces_are_those_of_a_flood_fill),
        cmocka_unit_test(running_out_of_memory_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
