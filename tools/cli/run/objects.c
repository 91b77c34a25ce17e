#include "tools/cli/run/objects.h"

#include <math.h>

#include "tools/cli/common/json_lines.h"

static json_t *shape_of(const dp_mask *mask)
{
    dp_outline outline;
    if (dp_outline_trace(mask, &outline, NULL) != DP_OK)
        return NULL;
    json_t *polygon = json_array();
    for (int i = 0; i < outline.count; i++)
        cli_json_append(&polygon, json_pack("[ff]", round(outline.points[i].x * 100) / 100,
                                            round(outline.points[i].y * 100) / 100));
    dp_outline_free(&outline);
    return json_pack("{s:I, s:o}", "area_px", (json_int_t)dp_mask_area(mask), "polygon", polygon);
}

static json_t *keypoints_of(const dp_keypoint *points, int count)
{
    json_t *list = json_array();
    for (const dp_keypoint *p = points; p < points + count; p++)
        cli_json_append(&list, json_pack("[fff]", p->x, p->y, p->score));
    return json_pack("{s:o}", "keypoints", list);
}

static json_t *describe(const dp_object *object, const dp_model_info *model)
{
    const dp_box *box = &object->box;
    json_t *entry = json_pack("{s:i, s:s, s:f}", "class", object->class_index, "name",
                              model->class_names[object->class_index], "score", object->score);
    if (model->role != DP_CLASSIFIER)
        cli_json_merge(&entry, json_pack("{s:[ffff]}", "box", box->x1, box->y1, box->x2, box->y2));
    if (object->keypoints)
        cli_json_merge(&entry, keypoints_of(object->keypoints, model->keypoint_count));
    if (object->mask.pixels)
        cli_json_merge(&entry, shape_of(&object->mask));
    return entry;
}

json_t *cli_describe_objects(const dp_objects *objects, const dp_model_info *model)
{
    json_t *list = json_array();
    for (int i = 0; i < objects->count; i++)
        cli_json_append(&list, describe(&objects->items[i], model));
    return list;
}
