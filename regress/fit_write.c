/* A fit as JSON. jansson passes a failure up: whatever holds a NULL becomes NULL itself. */
#include <jansson.h>

#include "engine/base/fail.h"
#include "regress/fit_file.h"
#include "regress/fitting.h"

enum { LAYOUT = JSON_INDENT(1) };

/* These two take over both of their values. */
static json_t *with_item(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *with_fields(json_t *object, json_t *fields)
{
    if (json_object_update_new(object, fields) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *numbers_json(const double *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        list = with_item(list, json_real(values[i]));
    return list;
}

static json_t *inputs_json(const dp_fit *fit, const dp_predictor *p)
{
    json_t *list = json_array();
    for (const dp_input *input = p->inputs; input < p->inputs + p->input_count; input++) {
        json_t *json = json_pack("{s:s, s:f, s:f}", "name", fit->features[input->feature], "low",
                                 input->low, "high", input->high);
        if (dp_method_has_points(p->method))
            json = with_fields(
                json, json_pack("{s:f, s:f}", "centre", input->centre, "scale", input->scale));
        list = with_item(list, json);
    }
    return list;
}

/* An object with that one field, or with none if `text` is NULL. */
static json_t *optional(const char *key, const char *text)
{
    return text ? json_pack("{s:s}", key, text) : json_object();
}

static json_t *model_json(const dp_fit *fit, const dp_kind_model *model)
{
    const dp_predictor *p = &model->predictor;
    const dp_interval *interval = &model->interval;
    json_t *json = with_fields(
        optional("kind", model->kind),
        json_pack("{s:s, s:o, s:{s:f, s:b, s:b}, s:f, s:o}", "method", dp_method_name(p->method),
                  "features", inputs_json(fit, p), "interval", "margin", interval->margin,
                  "relative", interval->relative, "positive", interval->positive, "intercept",
                  p->intercept, "weights", numbers_json(p->weights, p->weight_count)));
    if (!dp_method_has_points(p->method))
        return json;
    json = with_fields(json, p->method == DP_KNN ? json_pack("{s:i}", "neighbours", p->neighbours)
                                                 : json_pack("{s:f}", "gamma", p->gamma));
    json_t *points = numbers_json(p->points, p->weight_count * p->input_count);
    return with_fields(json, json_pack("{s:o}", "points", points));
}

static json_t *fit_json(const dp_fit *fit)
{
    json_t *targets = json_array();
    for (const dp_target *t = fit->targets; t < fit->targets + fit->target_count; t++) {
        json_t *models = json_array();
        for (int i = 0; i < t->model_count; i++)
            models = with_item(models, model_json(fit, &t->models[i]));
        targets = with_item(targets, json_pack("{s:s, s:o}", "name", t->name, "models", models));
    }
    json_t *seen =
        json_pack("{s:i, s:i, s:f}", "image_width", fit->seen.image_width, "image_height",
                  fit->seen.image_height, "mm_per_px", fit->seen.mm_per_px);
    seen = with_fields(seen, optional("method", fit->method));
    json_t *json = json_pack("{s:s, s:i}", "format", DP_FIT_FORMAT, "version", DP_FIT_VERSION);
    json = with_fields(json, optional("by", fit->kind_column));
    return with_fields(json, json_pack("{s:o, s:o}", "seen", seen, "targets", targets));
}

dp_status dp_fit_write(const dp_fit *fit, FILE *to, dp_error *err)
{
    json_t *json = fit_json(fit);
    if (!json)
        return dp_fail(err, DP_BAD_DATA,
                       "a heading or label is not UTF-8; save the sheet as \"CSV UTF-8\"");
    dp_status status = DP_OK;
    if (json_dumpb(json, NULL, 0, LAYOUT) >= (size_t)DP_FIT_LIMIT_MB << 20)
        status = dp_fail(err, DP_BAD_DATA, "the fit is larger than %d MB; fit fewer targets",
                         DP_FIT_LIMIT_MB);
    else if ((json_dumpf(json, to, LAYOUT) != 0 || fputc('\n', to) == EOF) && !ferror(to))
        status = dp_out_of_memory(err);
    json_decref(json);
    return status;
}
