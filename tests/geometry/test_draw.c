#include "tests/unit.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/photo/draw.h"

static const dp_colour RED = {255, 0, 0};

static int count_red(const dp_image *image, int least)
{
    int count = 0;
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++)
            count += dp_image_at(image, x, y)[0] >= least;
    return count;
}

static void an_outline_is_a_soft_line_round_a_tint(void **state)
{
    (void)state;
    dp_image image;
    assert_ok(dp_image_create(60, 40, &image, &err));
    dp_point points[] = {{-1e12, 10.5}, {40.5, 10.5}, {40.5, 30.5}, {-1e12, 30.5}};
    assert_ok(dp_draw_outline(&image, &(dp_outline){points, 4, 0}, RED, &err));
    assert_in_range(dp_image_at(&image, 40, 20)[0], 250, 255);
    assert_in_range(dp_image_at(&image, 41, 20)[0], 30, 200);
    assert_in_range(dp_image_at(&image, 0, 20)[0], 30, 90);
    assert_int_equal(count_red(&image, 1), 42 * 23 - 2); /* its two corners are round */
    dp_image_free(&image);
}

static void a_label_stays_whole_inside_the_picture(void **state)
{
    (void)state;
    const dp_point corners[] = {{50, 50}, {-1e30, -5}, {199, 500}, {NAN, NAN}};
    int expected = 0;
    for (int i = 0; i < 4; i++) {
        dp_image image;
        assert_ok(dp_image_create(200, 100, &image, &err));
        dp_draw_label(&image, "12.5 g\n\xe8\x99\xbe\t@#", corners[i], RED);
        expected = i ? expected : count_red(&image, 255);
        assert_true(expected > 500);
        assert_int_equal(count_red(&image, 255), expected);
        dp_image_free(&image);
    }
}

static char *as_jpeg(const dp_image *image, int quality, size_t *size)
{
    char *bytes;
    FILE *file = open_memstream(&bytes, size);
    assert_ok(dp_image_write(image, quality, file, &err));
    assert_int_equal(fclose(file), 0);
    return bytes;
}

static char *as_png(const dp_image *image, size_t *size)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = image->width,
                     .height = image->height,
                     .format = PNG_FORMAT_RGB};
    char *bytes = malloc(*size = PNG_IMAGE_PNG_SIZE_MAX(png));
    assert_true(
        png_image_write_to_memory(&png, bytes, size, 0, image->pixels, (int)image->stride, NULL));
    return bytes;
}

static dp_image ramp(void)
{
    dp_image image;
    assert_ok(dp_image_create(50, 30, &image, &err));
    for (int y = 0; y < 30; y++)
        for (int x = 0; x < 50; x++)
            memcpy(dp_image_at(&image, x, y), (uint8_t[]){2 * x, 3 * y, 200}, 3);
    return image;
}

static void a_cropped_picture_reads_back(void **state)
{
    (void)state;
    dp_image image = ramp(), back;
    image.width = 41;
    for (int lossless = 0; lossless <= 1; lossless++) {
        size_t size;
        char *bytes = lossless ? as_png(&image, &size) : as_jpeg(&image, DP_JPEG, &size);
        assert_ok(dp_image_decode(bytes, size, &back, &err));
        assert_true(back.width == 41 && back.height == 30);
        for (int y = 0; y < 30; y++)
            for (int i = 0; i < 3 * 41; i++)
                assert_near(dp_image_at(&back, 0, y)[i], dp_image_at(&image, 0, y)[i],
                            lossless ? 0 : 5);
        dp_image_free(&back);
        free(bytes);
    }
    dp_image_free(&image);
}

static void a_full_disk_is_an_error(void **state)
{
    (void)state;
    dp_image image = ramp();
    char room[64];
    FILE *file = fmemopen(room, sizeof room, "w");
    assert_int_equal(dp_image_write(&image, DP_JPEG, file, NULL), DP_BAD_FILE);
    (void)fclose(file);
    dp_image_free(&image);
}

static void damaged_files_give_a_picture_or_a_message(void **state)
{
    (void)state;
    dp_image image = ramp(), back;
    dp_random random = {2};
    int refused = 0;
    for (int trial = 0; trial < rounds(2000); trial++) {
        size_t size;
        char *bytes = trial % 8 ? as_jpeg(&image, DP_JPEG, &size) : as_png(&image, &size);
        for (int i = 0; i < 3; i++)
            bytes[dp_random_int(&random, 0, (int)size - 1)] = (char)dp_random_bits(&random);
        dp_error err = {{0}};
        dp_status status = dp_image_decode(bytes, size, &back, &err);
        assert_true(status == DP_OK ? back.pixels != NULL : !back.pixels && err.message[0]);
        refused += status != DP_OK;
        dp_image_free(&back);
        free(bytes);
    }
    assert_in_range(refused, rounds(250), rounds(2000) - 1);
    dp_image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outline_is_a_soft_line_round_a_tint),
        cmocka_unit_test(a_label_stays_whole_inside_the_picture),
        cmocka_unit_test(a_cropped_picture_reads_back),
        cmocka_unit_test(a_full_disk_is_an_error),
        cmocka_unit_test(damaged_files_give_a_picture_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
