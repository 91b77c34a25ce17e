/* decapod run: a model's own results, for photos or raw tensors. */
#include <math.h>
#include <stdlib.h>

#include "tools/cli/json_lines.h"
#include "tools/cli/output.h"
#include "tools/cli/photos.h"
#include "tools/cli/running.h"

static const char HELP[] =
    "usage: decapod run MODEL PHOTO|FOLDER|-... [--score MIN] [-o FILE] [OPTION]...\n"
    "       decapod run MODEL INPUT.npy... --tensors OUT.safetensors [OPTION]...\n"
    "Writes a JSON line for each photo with the objects in it, or a model's raw outputs.\n\n"
    "  --score MIN        keep objects that score above this; default: the model's own\n"
    "  -o, --output FILE  default: standard output\n"
    "  --tensors FILE     gets output0, output1, ... in PyTorch's shape and order\n"
    "  --dense            compute all of the network, not only what the objects need\n" RUNNING_HELP
    "\n  decapod run crayfish.safetensors tray.jpg --score 0.5\n";

typedef struct {
    const char *model_path, *output_path;
    bool raw, some_failed;
    double min_score;
    dp_runner_options options;

    dp_model *model;
    dp_runner *runner;
    cli_photos photos;
    cli_arrays inputs, outputs;
    cli_output output;
} request;

static json_t *polygon_of(const dp_outline *outline)
{
    json_t *polygon = json_array();
    for (const dp_point *p = outline->points; p < outline->points + outline->count; p++)
        json_array_append_new(polygon,
                              json_pack("[ff]", round(p->x * 100) / 100, round(p->y * 100) / 100));
    return polygon;
}

static dp_status describe(const dp_object *object, const dp_model *model, json_t *list,
                          dp_error *err)
{
    dp_outline outline;
    DP_TRY(dp_outline_trace(&object->mask, &outline, err));
    const dp_box *box = &object->box;
    json_t *entry =
        json_pack("{s:i, s:s, s:f, s:[ffff], s:I, s:o}", "class", object->class_index, "name",
                  dp_model_describe(model)->class_names[object->class_index], "score",
                  object->score, "box", box->x1, box->y1, box->x2, box->y2, "area_px",
                  (json_int_t)dp_mask_area(&object->mask), "polygon", polygon_of(&outline));
    dp_outline_free(&outline);
    return json_array_append_new(list, entry) ? dp_out_of_memory(err) : DP_OK;
}

static void run_photo(request *job, const char *path)
{
    dp_image photo;
    dp_objects objects = {0};
    dp_error err;
    json_t *list = json_array();
    dp_status status = cli_load_photo(path, &photo, &err);
    if (status == DP_OK && dp_detect(job->runner, &photo, job->min_score, &objects, &err))
        status = dp_fail_in(&err, DP_BAD_DATA, "%s", path);
    for (int i = 0; i < objects.count && status == DP_OK; i++)
        status = describe(&objects.items[i], job->model, list, &err);

    json_t *line = status == DP_OK
                       ? json_pack("{s:o, s:i, s:i, s:O}", "image", cli_json_text(path), "width",
                                   photo.width, "height", photo.height, "objects", list)
                       : json_pack("{s:o, s:o}", "image", cli_json_text(path), "error",
                                   cli_json_text(err.message));
    if (status != DP_OK)
        job->some_failed = cli_refuse("%s", err.message);
    cli_json_line(line, job->output.stream);
    fflush(job->output.stream);
    json_decref(list);
    dp_objects_free(&objects);
    dp_image_free(&photo);
}

static dp_status run_photos(request *job, char **paths, int count, dp_error *err)
{
    if (cli_has_extension(paths[0], ".npy") ||
        dp_model_describe(job->model)->role == DP_PLAIN_TENSORS)
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "%s: to run it on raw tensors, give INPUT.npy and --tensors OUT.safetensors",
                       job->model_path);
    DP_TRY(cli_list_photos(paths, count, &job->photos, err));
    DP_TRY(cli_spare_photos(job->output_path, &job->photos, err));
    DP_TRY(cli_output_open(job->output_path, &job->output, err));
    for (int i = 0; i < job->photos.count && !ferror(job->output.stream); i++)
        run_photo(job, job->photos.paths[i]);
    return DP_OK;
}

static dp_status run_tensors(request *job, char **paths, int count, dp_error *err)
{
    for (int i = 0; i < count; i++)
        DP_TRY(cli_output_spare(job->output_path, paths[i], err));
    DP_TRY(cli_load_inputs(paths, count, job->runner, &job->inputs, err));
    cli_arrays *outputs = &job->outputs;
    for (; outputs->count < dp_model_describe(job->model)->output_count; outputs->count++) {
        dp_array *array = &outputs->items[outputs->count];
        *array = dp_runner_output(job->runner, outputs->count);
        if (!(array->values = malloc(dp_array_count(array) * sizeof *array->values)))
            return dp_out_of_memory(err);
    }
    DP_TRY(dp_run(job->runner, job->inputs.items, count, outputs->items, err));
    DP_TRY(cli_output_open(job->output_path, &job->output, err));
    return dp_arrays_write(outputs->items, outputs->count, job->output.stream, err);
}

static dp_status run_all(request *job, char **paths, int count, dp_error *err)
{
    DP_TRY(cli_output_spare(job->output_path, job->model_path, err));
    DP_TRY(cli_open_runner(job->model_path, &job->options, &job->model, &job->runner, err));
    DP_TRY(job->raw ? run_tensors(job, paths, count, err) : run_photos(job, paths, count, err));
    return cli_output_commit(&job->output, err);
}

static bool take_option(int option, request *job)
{
    if (option == 's')
        return cli_number(0, 1, &job->min_score);
    if (option == 'd')
        return job->options.dense = true;
    if (option != 'o' && option != 't')
        return cli_running_option(option, &job->options);
    if (job->output_path)
        return !cli_refuse("give one of -o and --tensors, once");
    job->output_path = optarg;
    job->raw = option == 't';
    return true;
}

static int run(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"score", required_argument, NULL, 's'},
        {"output", required_argument, NULL, 'o'},
        {"tensors", required_argument, NULL, 't'},
        {"dense", no_argument, NULL, 'd'},
        RUNNING_OPTIONS,
        {0},
    };
    request job = {.min_score = DP_MODELS_OWN_SCORE};
    for (int option; (option = cli_next_option(argc, argv, OPTIONS)) != -1;)
        if (!take_option(option, &job))
            return EXIT_UNUSABLE;
    if (argc - optind < 2)
        return cli_refuse("name a model and its input; see `decapod run --help`");
    job.model_path = argv[optind];

    dp_error err;
    dp_status status = run_all(&job, argv + optind + 1, argc - optind - 1, &err);
    cli_output_discard(&job.output);
    cli_arrays_free(&job.inputs);
    cli_arrays_free(&job.outputs);
    cli_photos_free(&job.photos);
    dp_runner_free(job.runner);
    dp_model_free(job.model);
    if (status != DP_OK)
        return cli_refuse("%s", err.message);
    return job.some_failed ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}

const cli_verb cli_run = {"run", "run a model on photos or raw tensors", HELP, run};
