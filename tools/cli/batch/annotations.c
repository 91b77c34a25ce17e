#include "tools/cli/batch/annotations.h"

#include "geometry/shape/hull.h"
#include "geometry/shape/plane.h"
#include "regress/text.h"
#include "tools/cli/common/json_lines.h"

/* An outline keeps so few corners that a hand can move them: it may stray by this share of the
 * animal's size, or by half a pixel. */
static const double STRAY = 0.003, LEAST_STRAY_PX = 0.5;
static const double MARGIN = 0.1; /* of a box round bare keypoints */

static void append_point(json_t **list, dp_point at)
{
    cli_json_append(list, json_real(round(at.x * 100) / 100));
    cli_json_append(list, json_real(round(at.y * 100) / 100));
}

static dp_box bounds_of(const dp_point *points, int count, double margin)
{
    dp_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (const dp_point *p = points; p < points + count; p++) /* these pass over NaN */
        box = (dp_box){fminf(box.x1, p->x), fminf(box.y1, p->y), fmaxf(box.x2, p->x),
                       fmaxf(box.y2, p->y)};
    float more = margin * fmaxf(box.x2 - box.x1, box.y2 - box.y1);
    return (dp_box){box.x1 - more, box.y1 - more, box.x2 + more, box.y2 + more};
}

/* Douglas and Peucker's: adds the corners that matter between two points, then the later one. */
static void add_corners(const dp_point *from, const dp_point *to, double stray, json_t **list)
{
    const dp_point *farthest = NULL;
    dp_point chord = dp_minus(*to, *from);
    double most = stray, length = dp_length(chord);
    for (const dp_point *p = from + 1; p < to; p++) {
        double along = length > 0 ? dp_dot(dp_minus(*p, *from), chord) / (length * length) : 0;
        double gap = dp_length(dp_minus(*p, dp_advance(*from, chord, dp_between(along, 0, 1))));
        if (gap > most)
            most = gap, farthest = p;
    }
    if (!farthest) {
        append_point(list, *to);
        return;
    }
    add_corners(from, farthest, stray, list);
    add_corners(farthest, to, stray, list);
}

static json_t *corners_of(const dp_point *points, int count)
{
    json_t *list = json_array();
    if (count < 2)
        return list;
    dp_box box = bounds_of(points, count, 0);
    double size = dp_length((dp_point){box.x2 - box.x1, box.y2 - box.y1});
    append_point(&list, points[0]);
    add_corners(points, points + count - 1, fmax(STRAY * size, LEAST_STRAY_PX), &list);
    return list;
}

typedef struct {
    const char *name;
    dp_box box;
    dp_outline outline;
    const dp_point *line;
    int line_count;
    json_t *keypoints, *keypoint_names;
} sketch;

/* A point outside the photo is left unlabelled. */
static void add_keypoint(sketch *animal, const char *name, dp_point at, const dp_image *photo)
{
    bool seen = at.x >= 0 && at.y >= 0 && at.x <= photo->width && at.y <= photo->height;
    append_point(&animal->keypoints, seen ? at : (dp_point){0, 0});
    cli_json_append(&animal->keypoints, json_integer(seen ? CLI_SEEN : 0));
    cli_json_append(&animal->keypoint_names, json_string(name));
}

/* This takes the sketch's lists. */
static json_t *annotation_of(const sketch *animal, const dp_image *photo)
{
    dp_point low = {fmax(animal->box.x1, 0), fmax(animal->box.y1, 0)};
    dp_point high = {fmin(animal->box.x2, photo->width), fmin(animal->box.y2, photo->height)};
    json_t *box = json_array(), *polygons = json_array();
    append_point(&box, low);
    append_point(&box, dp_minus(high, low));
    double area = (high.x - low.x) * (high.y - low.y);
    if (animal->outline.count > 2) {
        area = dp_polygon_area((dp_polygon){animal->outline.points, animal->outline.count});
        cli_json_append(&polygons, corners_of(animal->outline.points, animal->outline.count));
    }
    int seen = 0;
    for (size_t i = 2; i < json_array_size(animal->keypoints); i += 3)
        seen += json_integer_value(json_array_get(animal->keypoints, i)) == CLI_SEEN;
    return json_pack("{s:{s:s, s:o}, s:o, s:f, s:i, s:o, s:o, s:i, s:o}", "category", "name",
                     animal->name, "keypoints", animal->keypoint_names, "bbox", box, "area", area,
                     "iscrowd", 0, "segmentation", polygons, "keypoints", animal->keypoints,
                     "num_keypoints", seen, "centreline",
                     corners_of(animal->line, animal->line_count));
}

json_t *cli_annotate_objects(const dp_objects *found, const dp_model_info *model,
                             const dp_image *photo)
{
    json_t *notes = json_array();
    for (const dp_object *object = found->items; object < found->items + found->count; object++) {
        sketch animal = {model->class_names[object->class_index], .box = object->box};
        if (object->mask.pixels && dp_outline_trace(&object->mask, &animal.outline, NULL)) {
            json_decref(notes);
            return NULL;
        }
        animal.keypoints = json_array();
        animal.keypoint_names = json_array();
        for (int i = 0; i < model->keypoint_count && object->keypoints; i++)
            add_keypoint(&animal, model->keypoint_names[i],
                         (dp_point){object->keypoints[i].x, object->keypoints[i].y}, photo);
        if (!object->mask.pixels || animal.outline.count)
            cli_json_append(&notes, annotation_of(&animal, photo));
        dp_outline_free(&animal.outline);
    }
    return notes;
}

json_t *cli_annotate_animals(const dp_animals *found, const dp_row_layout *layout,
                             const char *species, const dp_image *photo)
{
    json_t *notes = json_array();
    for (const dp_animal *seen = found->items; seen < found->items + found->count; seen++) {
        const dp_figure *figure = &seen->figure;
        char name[256] = "";
        for (int i = 0; i < 2 && seen->kinds[i]; i++) /* a pose, or a view and a rostrum */
            dp_append(name, sizeof name, "-", seen->kinds[i]);
        sketch animal = {*name ? name : species, seen->box, figure->outline, figure->points,
                         .line_count = layout->spans ? 0 : figure->point_count};
        if (figure->outline.count)
            animal.box = bounds_of(figure->outline.points, figure->outline.count, 0);
        else if (!(animal.box.x2 > animal.box.x1))
            animal.box = bounds_of(figure->points, figure->point_count, MARGIN);
        if (!(animal.box.x2 > animal.box.x1))
            continue;
        animal.keypoints = json_array();
        animal.keypoint_names = json_array();
        for (int i = 0; i < figure->point_count && layout->spans; i++) {
            bool named = i < DP_MAX_NAMED && seen->point_names[i];
            add_keypoint(&animal, named ? seen->point_names[i] : dp_print_number(i + 1, 9).text,
                         figure->points[i], photo);
        }
        cli_json_append(&notes, annotation_of(&animal, photo));
    }
    return notes;
}
