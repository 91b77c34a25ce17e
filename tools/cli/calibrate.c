/* decapod calibrate: a photo of a plate or a ruler in, a scale out. */
#include <stdlib.h>

#include "tools/cli/common/output.h"
#include "tools/cli/common/photos.h"
#include "tools/cli/measure/measuring.h"

static const char HELP[] =
    "usage: decapod calibrate PHOTO (--plate MM | --points X1,Y1,X2,Y2 --length MM) [OPTION]...\n"
    "Writes a calibration for `measure --scale`. It holds while the camera stays where it is.\n\n"
    "  --plate MM         finds a square plate of one colour with this side; allows for tilt\n"
    "  --points X1,Y1,X2,Y2  two marks on a ruler, in pixels from the top left corner, and\n"
    "  --length MM        the distance between them\n" RAISING_HELP
    "  -o, --output FILE  default: standard output\n\n"
    "  decapod calibrate plate.jpg --plate 250 --distance 300 --height 20 -o bench.json\n"
    "  decapod calibrate ruler.jpg --points 112,840,1310,852 --length 200 -o bench.json\n";

typedef struct {
    const char *output_path;
    double plate_mm, length_mm, points[4];
    bool has_points;
    dp_raising raised;
} request;

static bool take_option(int option, request *job)
{
    switch (option) {
    case 'x':
        return job->has_points = cli_numbers(4, 4, "112,840,1310,852", job->points);
    case 'l':
        return cli_number(0.1, 1e5, &job->length_mm);
    case 'o':
        job->output_path = optarg;
        return true;
    default:
        return cli_plate_option(option, &job->plate_mm, &job->raised);
    }
}

static dp_status find_scale(const request *job, const char *path, dp_scale *out, dp_error *err)
{
    dp_image photo;
    dp_point ends[] = {{job->points[0], job->points[1]}, {job->points[2], job->points[3]}};
    DP_TRY(dp_raising_check(job->raised, err));
    DP_TRY(cli_load_photo(path, &photo, err));
    dp_status status =
        job->plate_mm ? dp_scale_from_plate(&photo, job->plate_mm, job->raised, out, err)
                      : dp_scale_from_ruler(&photo, ends, job->length_mm, job->raised, out, err);
    dp_image_free(&photo);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}

static dp_status save(const dp_scale *scale, const char *path, dp_error *err)
{
    cli_output file;
    DP_TRY(cli_output_open(path, &file, err));
    dp_status status = dp_scale_write(scale, file.stream, err);
    if (status == DP_OK)
        return cli_output_commit(&file, err);
    cli_output_discard(&file);
    return status;
}

static void describe(const dp_scale *scale)
{
    fprintf(stderr, "%.5g mm per pixel in photos of %dx%d", scale->mm_per_px, scale->image_width,
            scale->image_height);
    for (int i = 0; i < 4 && scale->has_plate; i++)
        fprintf(stderr, "%s %.1f,%.1f", i ? "" : "; the plate's corners are at",
                scale->corners[i].x, scale->corners[i].y);
    fputc('\n', stderr);
}

static int run(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        PLATE_OPTIONS,
        {"points", required_argument, NULL, 'x'},
        {"length", required_argument, NULL, 'l'},
        {"output", required_argument, NULL, 'o'},
        {0},
    };
    request job = {0};
    for (int option; (option = cli_next_option(argc, argv, OPTIONS)) != -1;)
        if (!take_option(option, &job))
            return EXIT_UNUSABLE;
    if (argc - optind != 1)
        return cli_refuse("name one photo; see `decapod calibrate --help`");
    if (job.has_points != (job.length_mm > 0) || job.has_points == (job.plate_mm > 0))
        return cli_refuse("give either --plate, or --points with --length");

    dp_scale scale;
    dp_error err;
    if (cli_output_spare(job.output_path, argv[optind], &err) != DP_OK)
        return cli_refuse("%s", err.message);
    dp_status status = find_scale(&job, argv[optind], &scale, &err);
    if (status != DP_OK) {
        cli_refuse("%s", err.message);
        return status == DP_BAD_ARGUMENT ? EXIT_UNUSABLE : EXIT_SOME_FAILED;
    }
    if (save(&scale, job.output_path, &err) != DP_OK)
        return cli_refuse("%s", err.message);
    describe(&scale);
    return EXIT_SUCCESS;
}

const cli_verb cli_calibrate = {"calibrate", "find the scale from a plate or a ruler", HELP, run};
