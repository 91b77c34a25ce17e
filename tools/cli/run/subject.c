#include "tools/cli/run/subject.h"

#include <stdlib.h>

#include "engine/base/numbers.h"
#include "tools/cli/batch/journal.h"
#include "tools/cli/common/json_lines.h"

static bool read_box(dp_box *box)
{
    double at[4] = {0};
    bool read = cli_numbers(4, 4, "10,20,310,420", at);
    *box = (dp_box){(float)at[0], (float)at[1], (float)at[2], (float)at[3]};
    return read;
}

bool cli_subject_option(int option, cli_subject *subject)
{
    if (option == 's')
        return cli_number(0, 1, &subject->min_score);
    if (option == 'B') {
        subject->parts |= DP_SUBJECT_BOX;
        return read_box(&subject->box);
    }
    if (option != 'M' && option != 'D')
        return false;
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

dp_status cli_subject_load(cli_subject *subject, const dp_runner *runner, cli_photos *photos,
                           const char *output_path, dp_error *err)
{
    dp_status status = dp_check_subject(runner, subject->parts, err);
    if (status != DP_OK)
        return dp_fail_in(err, status, "--box, --depth and --mask");
    if (subject->depth_path) {
        DP_TRY(cli_depth_maps_list(subject->depth_path, photos, &subject->depth_maps, err));
        DP_TRY(cli_spare_photos(output_path, &subject->depth_maps.files, err));
    }
    const char *path = subject->mask_path;
    if (!path)
        return DP_OK;
    if (photos->count > 1)
        return dp_fail(err, DP_BAD_ARGUMENT, "%s goes with one photo, not %d", path, photos->count);
    DP_TRY(cli_output_spare(output_path, path, err));
    return load_mask(path, &subject->mask, err);
}

void cli_subject_free(cli_subject *subject)
{
    dp_mask_free(&subject->mask);
    cli_depth_maps_free(&subject->depth_maps);
}

json_t *cli_subject_settings(const cli_subject *subject)
{
    return json_pack("{s:f, s:o, s:o, s:o}", "--score", subject->min_score, "--box",
                     cli_setting_of(&subject->box, sizeof subject->box), "--depth",
                     cli_json_text(subject->depth_path), "--mask",
                     cli_json_text(subject->mask_path));
}

dp_status cli_examine(dp_runner *runner, const char *path, const dp_image *photo,
                      const cli_subject *subject, dp_objects *out, dp_error *err)
{
    const dp_mask *mask = &subject->mask;
    if (mask->pixels && (mask->width != photo->width || mask->height != photo->height))
        return dp_fail(err, DP_BAD_ARGUMENT, "it is %dx%d, but %s is %dx%d", photo->width,
                       photo->height, subject->mask_path, mask->width, mask->height);
    dp_depth_map depths = {0};
    if (subject->depth_path)
        DP_TRY(cli_depth_map_for(&subject->depth_maps, path, photo, &depths, err));
    dp_subject given = {subject->parts & DP_SUBJECT_BOX ? &subject->box : NULL,
                        mask->pixels ? mask : NULL, depths.values};
    dp_status status = dp_examine(runner, photo, &given, subject->min_score, out, err);
    dp_depth_map_free(&depths);
    return status;
}
