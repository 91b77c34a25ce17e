#include "tools/cli/subject.h"

#include <stdlib.h>

#include "engine/base/numbers.h"
#include "tools/cli/output.h"

static bool read_box(dp_box *box)
{
    float *corners[] = {&box->x1, &box->y1, &box->x2, &box->y2};
    char *next = optarg;
    for (int i = 0; i < 4; i++, next++) {
        const char *start = next;
        *corners[i] = strtof(start, &next);
        if (next == start || *next != (i < 3 ? ',' : '\0'))
            return !cli_refuse("--box takes four numbers, as in 10,20,310,420, not '%s'", optarg);
    }
    return true;
}

bool cli_subject_option(int option, cli_subject *subject)
{
    if (option == 'B') {
        subject->parts |= DP_SUBJECT_BOX;
        return read_box(&subject->box);
    }
    subject->parts |= option == 'M' ? DP_SUBJECT_MASK : DP_SUBJECT_DEPTHS;
    *(option == 'M' ? &subject->mask_path : &subject->depth_path) = optarg;
    return true;
}

static int brightness(const dp_image *picture, size_t index)
{
    const uint8_t *pixel =
        dp_image_at(picture, (int)(index % picture->width), (int)(index / picture->width));
    return pixel[0] + pixel[1] + pixel[2];
}

/* Inside is what is over half as bright as the brightest: that suits 0 and 1 as well as a JPEG. */
static dp_status load_mask(const char *path, dp_mask *out, dp_error *err)
{
    dp_image picture;
    DP_TRY(dp_image_load(path, &picture, err));
    dp_status status = dp_mask_create(0, 0, picture.width, picture.height, out, err);
    size_t size = (size_t)out->width * out->height;
    int brightest = 0;
    for (size_t i = 0; i < size; i++)
        brightest = dp_max(brightest, brightness(&picture, i));
    for (size_t i = 0; i < size; i++)
        out->pixels[i] = 2 * brightness(&picture, i) > brightest;
    dp_image_free(&picture);
    return status;
}

dp_status cli_subject_load(cli_subject *subject, const dp_runner *runner, int photo_count,
                           const char *output_path, dp_error *err)
{
    dp_status status = dp_check_subject(runner, subject->parts, err);
    if (status != DP_OK)
        return dp_fail_in(err, status, "--box, --depth and --mask");
    const char *path = subject->mask_path ? subject->mask_path : subject->depth_path;
    if (!path)
        return DP_OK;
    if (photo_count > 1)
        return dp_fail(err, DP_BAD_ARGUMENT, "%s goes with one photo, not %d", path, photo_count);
    DP_TRY(cli_output_spare(output_path, path, err));
    if (subject->mask_path)
        return load_mask(path, &subject->mask, err);
    DP_TRY(dp_array_load_npy(path, &subject->depths, err));
    if (subject->depths.rank != 2)
        return dp_fail(err, DP_BAD_FILE, "%s: a depth map has two dimensions, not %d", path,
                       subject->depths.rank);
    return DP_OK;
}

void cli_subject_free(cli_subject *subject)
{
    dp_mask_free(&subject->mask);
    free(subject->depths.values);
}

static dp_status check_size(const char *path, int width, int height, const dp_image *photo,
                            dp_error *err)
{
    if (!path || (width == photo->width && height == photo->height))
        return DP_OK;
    return dp_fail(err, DP_BAD_ARGUMENT, "it is %dx%d, but %s is %dx%d", photo->width,
                   photo->height, path, width, height);
}

dp_status cli_examine(dp_runner *runner, const dp_image *photo, const cli_subject *subject,
                      double min_score, dp_objects *out, dp_error *err)
{
    const dp_mask *mask = &subject->mask;
    const dp_array *depths = &subject->depths;
    DP_TRY(check_size(subject->mask_path, mask->width, mask->height, photo, err));
    DP_TRY(check_size(subject->depth_path, depths->dims[1], depths->dims[0], photo, err));
    dp_subject given = {subject->parts & DP_SUBJECT_BOX ? &subject->box : NULL,
                        mask->pixels ? mask : NULL, depths->values};
    return dp_examine(runner, photo, &given, min_score, out, err);
}
