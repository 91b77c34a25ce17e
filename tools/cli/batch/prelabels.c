#include "tools/cli/batch/prelabels.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "tools/cli/batch/annotations.h"
#include "tools/cli/common/json_lines.h"

bool cli_prelabels_option(int option, cli_prelabels *labels)
{
    labels->coco_path = option == OPTION_COCO ? optarg : labels->coco_path;
    labels->labelme |= option == OPTION_LABELME;
    return option == OPTION_COCO || option == OPTION_LABELME;
}

static bool are_wanted(const cli_prelabels *labels)
{
    return labels->coco_path || labels->labelme;
}

static dp_status refuse_to_replace(const cli_prelabels *labels, dp_error *err)
{
    return dp_fail(err, DP_BAD_ARGUMENT, "%s: --coco needs a new file: labels are not replaced",
                   labels->coco_path);
}

dp_status cli_prelabels_suit(const cli_prelabels *labels, const dp_model_info *model, dp_error *err)
{
    if (model->role == DP_LINE_TRACER ? are_wanted(labels)
                                      : model->role == DP_CLASSIFIER && labels->coco_path)
        return dp_fail(err, DP_BAD_ARGUMENT, "a %s's results make no such labels; try %s",
                       model->role_name, model->role == DP_LINE_TRACER ? "`measure`" : "--labelme");
    return DP_OK;
}

dp_status cli_prelabels_open(cli_prelabels *labels, const cli_photos *photos, bool resume,
                             dp_error *err)
{
    for (int i = 0; i < photos->count && are_wanted(labels); i++)
        if (cli_is_pipe(photos->paths[i]))
            return dp_fail(err, DP_BAD_ARGUMENT, "labels are for photos in files, not for `-`");
    if (!labels->coco_path)
        return DP_OK;
    if (cli_is_pipe(labels->coco_path) || (!resume && access(labels->coco_path, F_OK) == 0))
        return refuse_to_replace(labels, err);
    DP_TRY(cli_output_open(labels->coco_path, &labels->file, err));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", labels->coco_path);
    labels->folder = realpath(dirname(path), NULL);
    labels->images = json_array();
    labels->annotations = json_array();
    labels->categories = json_array();
    return labels->folder ? DP_OK : dp_out_of_memory(err);
}

static double number_at(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

static json_t *pairs_of(const json_t *numbers, size_t from, size_t to)
{
    json_t *pairs = json_array();
    for (size_t i = from; i < to; i += 2)
        cli_json_append(&pairs,
                        json_pack("[ff]", number_at(numbers, i), number_at(numbers, i + 1)));
    return pairs;
}

static json_t *shape_of(const char *kind, json_t *label, json_t *points, size_t group)
{
    return json_pack("{s:O, s:o, s:i, s:s, s:{}}", "label", label, "points", points, "group_id",
                     (int)group, "shape_type", kind, "flags");
}

static void add_shapes(const json_t *note, size_t group, json_t **shapes)
{
    json_t *category = json_object_get(note, "category"), *name = json_object_get(category, "name");
    json_t *outline = json_array_get(json_object_get(note, "segmentation"), 0);
    json_t *box = json_object_get(note, "bbox"), *line = json_object_get(note, "centreline");
    json_t *points = json_object_get(note, "keypoints");
    double x = number_at(box, 0), y = number_at(box, 1);
    json_t *corners =
        outline ? pairs_of(outline, 0, json_array_size(outline))
                : json_pack("[[ff][ff]]", x, y, x + number_at(box, 2), y + number_at(box, 3));
    cli_json_append(shapes, shape_of(outline ? "polygon" : "rectangle", name, corners, group));
    if (json_array_size(line))
        cli_json_append(
            shapes, shape_of("linestrip", name, pairs_of(line, 0, json_array_size(line)), group));
    for (size_t i = 0; i < json_array_size(points); i += 3) {
        json_t *label = json_array_get(json_object_get(category, "keypoints"), i / 3);
        if (number_at(points, i + 2) == CLI_SEEN)
            cli_json_append(shapes, shape_of("point", label, pairs_of(points, i, i + 2), group));
    }
}

static dp_status write_labelme(cli_prelabels *labels, const dp_shot *shot, const json_t *notes,
                               json_t *flags, dp_error *err)
{
    const char *name = cli_file_name(shot->name), *dot = strrchr(name, '.');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.json", (int)((dot ? dot : strchr(name, 0)) - shot->name),
             shot->name);
    if (access(path, F_OK) == 0) {
        labels->spared++;
        return DP_OK;
    }
    cli_output file;
    DP_TRY(cli_output_open(path, &file, err));
    json_t *shapes = json_array();
    for (size_t i = 0; i < json_array_size(notes); i++)
        add_shapes(json_array_get(notes, i), i + 1, &shapes);
    cli_json_line(json_pack("{s:s, s:O, s:o, s:o, s:n, s:i, s:i}", "version", "5.0.1", "flags",
                            flags, "shapes", shapes, "imagePath", cli_json_text(name), "imageData",
                            "imageHeight", shot->photo->height, "imageWidth", shot->photo->width),
                  file.stream);
    return cli_output_commit(&file, err);
}

/* Ids count from 1. */
static size_t category_id(json_t **categories, json_t *category)
{
    size_t id = 1, count = json_array_size(*categories);
    while (id <= count && !json_equal(json_object_get(json_array_get(*categories, id - 1), "name"),
                                      json_object_get(category, "name")))
        id++;
    if (id > count)
        cli_json_append(categories, json_pack("{s:i, s:O, s:O}", "id", (int)id, "name",
                                              json_object_get(category, "name"), "keypoints",
                                              json_object_get(category, "keypoints")));
    return id;
}

static dp_status add_to_coco(cli_prelabels *labels, const dp_shot *shot, const json_t *notes,
                             dp_error *err)
{
    char path[PATH_MAX];
    if (!realpath(shot->name, path))
        return dp_fail(err, DP_BAD_FILE, "%s: %s", shot->name, strerror(errno));
    size_t length = strlen(labels->folder), image = json_array_size(labels->images) + 1;
    bool below = strncmp(path, labels->folder, length) == 0 && path[length] == '/';
    cli_json_append(&labels->images,
                    json_pack("{s:i, s:o, s:i, s:i}", "id", (int)image, "file_name",
                              cli_json_text(below ? path + length + 1 : path), "width",
                              shot->photo->width, "height", shot->photo->height));
    for (size_t i = 0; i < json_array_size(notes); i++) {
        json_t *note = json_array_get(notes, i);
        size_t category = category_id(&labels->categories, json_object_get(note, "category"));
        json_t *entry =
            json_pack("{s:i, s:i, s:i}", "id", (int)json_array_size(labels->annotations) + 1,
                      "image_id", (int)image, "category_id", (int)category);
        json_object_del(note, "category");
        bool failed = json_object_update(entry, note) != 0;
        cli_json_append(&labels->annotations, entry);
        if (failed)
            return dp_out_of_memory(err);
    }
    return DP_OK;
}

dp_status cli_prelabels_add(cli_prelabels *labels, const dp_shot *shot, json_t *made, dp_error *err)
{
    json_t *notes = json_object_get(made, "notes");
    if (notes && labels->labelme)
        DP_TRY(write_labelme(labels, shot, notes, json_object_get(made, "flags"), err));
    return notes && labels->coco_path ? add_to_coco(labels, shot, notes, err) : DP_OK;
}

static json_t *labels_of(json_t *notes, json_t *flags)
{
    return json_pack("{s:o, s:o}", "notes", notes, "flags", flags);
}

/* LabelMe ticks a photo's class among its flags. */
static json_t *flags_of(const dp_objects *found, const dp_model_info *model)
{
    json_t *flags = json_object();
    for (int i = 0; i < model->class_count; i++)
        if (json_object_set_new(flags, model->class_names[i],
                                json_boolean(found->count && found->items->class_index == i))) {
            json_decref(flags);
            return NULL;
        }
    return flags;
}

json_t *cli_labels_of_objects(const cli_prelabels *labels, const dp_image *photo,
                              const dp_objects *found, const dp_model_info *model)
{
    if (!are_wanted(labels))
        return json_null();
    if (model->role == DP_CLASSIFIER)
        return labels_of(json_array(), flags_of(found, model));
    return labels_of(cli_annotate_objects(found, model, photo), json_object());
}

json_t *cli_labels_of_animals(const cli_prelabels *labels, const dp_image *photo,
                              const dp_animals *found, const dp_row_layout *layout,
                              const char *species)
{
    if (!are_wanted(labels))
        return json_null();
    return labels_of(cli_annotate_animals(found, layout, species, photo), json_object());
}

dp_status cli_prelabels_finish(cli_prelabels *labels, dp_error *err)
{
    if (labels->spared)
        fprintf(stderr, "LabelMe files that were there already, and are kept: %d\n",
                labels->spared);
    if (!labels->file.stream)
        return DP_OK;
    cli_json_line(json_pack("{s:{s:s}, s:O, s:O, s:O}", "info", "description",
                            "labelled by decapod, to be corrected", "images", labels->images,
                            "annotations", labels->annotations, "categories", labels->categories),
                  labels->file.stream);
    if (cli_output_would_alter(&labels->file))
        return refuse_to_replace(labels, err);
    return cli_output_commit(&labels->file, err);
}

void cli_prelabels_free(cli_prelabels *labels)
{
    cli_output_discard(&labels->file);
    free(labels->folder);
    json_decref(labels->images);
    json_decref(labels->annotations);
    json_decref(labels->categories);
}
