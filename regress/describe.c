#include "regress/describe.h"

#include <math.h>
#include <stdio.h>

#include "engine/base/exact.h"
#include "regress/text.h"

static void add_formula(const dp_fit *fit, const dp_predictor *p, char *text, size_t size)
{
    bool power = p->method == DP_POWER;
    dp_append(text, size, ": ",
              dp_print_number(power ? dp_exp(p->intercept) : p->intercept, 5).text);
    for (int i = 0; i < p->input_count; i++) {
        const char *name = fit->features[p->inputs[i].feature];
        double weight = p->weights[i];
        if (power) {
            dp_append(text, size, " * ", name);
            dp_append(text, size, "^", dp_print_number(weight, 5).text);
        } else {
            dp_append(text, size, weight < 0 ? " - " : " + ",
                      dp_print_number(fabs(weight), 5).text);
            dp_append(text, size, " * ", name);
        }
    }
}

void dp_describe(const dp_fit *fit, const dp_kind_model *model, const dp_recipe *recipe, char *text,
                 size_t size)
{
    const dp_predictor *p = &model->predictor;
    if (p->method == DP_KNN)
        snprintf(text, size, "knn (k %d)", p->neighbours);
    else if (p->method == DP_SVR)
        snprintf(text, size, "svr (C %s, gamma %s)", dp_print_number(recipe->cost, 3).text,
                 dp_print_number(p->gamma, 3).text);
    else
        snprintf(text, size, "%s", dp_method_name(p->method));
    if (dp_method_has_points(p->method))
        for (int i = 0; i < p->input_count; i++)
            dp_append(text, size, i ? ", " : " on ", fit->features[p->inputs[i].feature]);
    else
        add_formula(fit, p, text, size);
    const dp_interval *interval = &model->interval;
    dp_append(text, size, "; 90% within ",
              dp_print_number(interval->margin * (interval->relative ? 100 : 1), 3).text);
    dp_append(text, size, "", interval->relative ? "%" : "");
}
