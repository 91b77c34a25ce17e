#include "nets/runner_state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "engine/exchange.h"
#include "nets/heads/head.h"

_Static_assert((int)DP_ARRAY_MAX_RANK == (int)DP_MAX_RANK, "an array holds any port's shape");

dp_status dp_runner_create(const dp_model *model, const dp_runner_options *options, dp_runner **out,
                           dp_error *err)
{
    dp_runner_options given = options ? *options : (dp_runner_options){0};
    dp_runner *runner = *out = malloc(sizeof *runner);
    if (!runner)
        return dp_out_of_memory(err);
    *runner = (dp_runner){model, .dense = given.dense};
    if (given.trace)
        runner->trace = *given.trace;
    dp_context_options settings = {
        .threads = given.threads, .isa = given.isa, .trace = &runner->trace};
    errno = 0;
    dp_status status = dp_head_attach(runner, err);
    if (status != DP_OK && errno == ENOMEM) /* jansson takes that for bad settings */
        status = dp_out_of_memory(err);
    if (status == DP_OK)
        status = dp_context_create(&model->graph, &settings, &runner->context, err);
    if (status == DP_OK)
        status = dp_head_check(runner, err);
    if (status != DP_OK) {
        dp_runner_free(runner);
        *out = NULL;
    }
    return status;
}

void dp_runner_free(dp_runner *runner)
{
    if (!runner)
        return;
    dp_context_free(runner->context);
    free(runner->settings);
    free(runner);
}

dp_status dp_runner_resize(dp_runner *runner, int height, int width, dp_error *err)
{
    dp_context_options settings = *dp_context_settings(runner->context);
    if (height == settings.height && width == settings.width)
        return DP_OK;
    settings.height = height;
    settings.width = width;
    dp_runner resized = *runner;
    DP_TRY(dp_context_create(&runner->model->graph, &settings, &resized.context, err));
    dp_status status = dp_head_check(&resized, err);
    dp_context_free(status == DP_OK ? runner->context : resized.context);
    if (status == DP_OK)
        runner->context = resized.context;
    return status;
}

static dp_array shape_of(const dp_port *port, const dp_layout *walk)
{
    dp_array shape = {.rank = port->rank};
    memcpy(shape.dims, walk->dims + DP_MAX_RANK - port->rank, port->rank * sizeof *shape.dims);
    return shape;
}

dp_array dp_runner_input(const dp_runner *runner, int index)
{
    return shape_of(&runner->model->graph.inputs[index],
                    &dp_context_plan(runner->context)->shapes.inputs[index]);
}

dp_array dp_runner_output(const dp_runner *runner, int index)
{
    return shape_of(&runner->model->graph.outputs[index],
                    &dp_context_plan(runner->context)->shapes.outputs[index]);
}

typedef struct {
    char text[DP_ARRAY_MAX_RANK * 14 + 1];
} spelled_shape;

static spelled_shape spell(const dp_array *array)
{
    spelled_shape spelled = {""};
    for (int i = 0, length = 0; i < dp_min(array->rank, DP_ARRAY_MAX_RANK); i++)
        length += sprintf(spelled.text + length, i ? ", %d" : "%d", array->dims[i]);
    return spelled;
}

static dp_status check_shape(const char *what, int index, const dp_array *given, dp_array wanted,
                             dp_error *err)
{
    if (given->rank == wanted.rank &&
        memcmp(given->dims, wanted.dims, wanted.rank * sizeof *wanted.dims) == 0)
        return DP_OK;
    return dp_fail(err, DP_BAD_ARGUMENT, "%s %d has shape (%s), but the model's is (%s)", what,
                   index, spell(given).text, spell(&wanted).text);
}

dp_status dp_runner_accept(dp_runner *runner, const dp_array *inputs, int count, dp_error *err)
{
    const dp_graph *graph = &runner->model->graph;
    if (count != graph->input_count)
        return dp_fail(err, DP_BAD_ARGUMENT, "the model takes %d input%s, not %d",
                       graph->input_count, graph->input_count == 1 ? "" : "s", count);
    /* With other channels it is most likely channels-last, and its size would be misread. */
    if (graph->size_step && inputs->rank == 4 &&
        inputs->dims[1] == dp_runner_input(runner, 0).dims[1])
        DP_TRY(dp_runner_resize(runner, inputs->dims[2], inputs->dims[3], err));
    for (int i = 0; i < count; i++)
        DP_TRY(check_shape("input", i, &inputs[i], dp_runner_input(runner, i), err));
    return DP_OK;
}

void dp_runner_put(dp_runner *runner, const dp_array *inputs)
{
    dp_stage_begin(&runner->trace, "input");
    for (int i = 0; i < runner->model->graph.input_count; i++)
        dp_context_put(runner->context, i, inputs[i].values);
    dp_stage_end(&runner->trace, "input", NULL, 0);
}

void dp_runner_start(dp_runner *runner, bool dense)
{
    dp_trace_emit(&runner->trace, (dp_event){DP_BEGIN, "network", .runner = runner});
    dp_context_start(runner->context);
    if (dense)
        dp_context_complete(runner->context);
    dp_stage_end(&runner->trace, "network", NULL, 0);
}

dp_status dp_run(dp_runner *runner, const dp_array *inputs, int count, const dp_array *outputs,
                 dp_error *err)
{
    int output_count = runner->model->graph.output_count;
    DP_TRY(dp_runner_accept(runner, inputs, count, err));
    for (int i = 0; i < output_count; i++)
        DP_TRY(check_shape("output", i, &outputs[i], dp_runner_output(runner, i), err));

    dp_runner_put(runner, inputs);
    dp_runner_start(runner, true);
    dp_stage_begin(&runner->trace, "output");
    for (int i = 0; i < output_count; i++)
        dp_context_get(runner->context, i, outputs[i].values);
    dp_stage_end(&runner->trace, "output", NULL, 0);
    return DP_OK;
}

dp_workload dp_runner_workload(const dp_runner *runner)
{
    const dp_plan *plan = dp_context_plan(runner->context);
    dp_workload total = {.arena_bytes = plan->arena_bytes};
    for (int i = 0; i < runner->model->graph.node_count; i++) {
        const dp_step *step = &plan->shapes.steps[i];
        total.flops += dp_step_cost(step).flops;
        total.weights += step->node->weight.count + step->node->int8.count + step->node->bias.count;
    }
    return total;
}

dp_step_facts dp_runner_step(const dp_runner *runner, int index)
{
    const dp_step *step = &dp_context_plan(runner->context)->shapes.steps[index];
    return (dp_step_facts){dp_kernel_name(step->tiling.kernel), step->out.h, step->out.w,
                           step->out.c, dp_step_cost(step).flops};
}
