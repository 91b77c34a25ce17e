#include "engine/graph.h"

#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/shapes.h"

static const size_t MAX_TRANSFORMED_FLOATS = (size_t)1 << 29;

/* Every input node must be filled by the caller, or a run would read stale memory. */
static dp_status check_inputs(const dp_graph *graph, dp_error *err)
{
    int found = 0;
    for (int i = 0; i < graph->node_count; i++) {
        if (graph->nodes[i].op != &dp_op_input)
            continue;
        if (found == graph->input_count || graph->inputs[found].node != i)
            return dp_fail(err, DP_BAD_DATA, "input node %d is not listed in its place", i);
        found++;
    }
    if (found != graph->input_count)
        return dp_fail(err, DP_BAD_DATA, "input %d is not an input node", found);
    return DP_OK;
}

static void raise_demand(dp_node *node, dp_demand demand)
{
    if (demand > node->demand)
        node->demand = demand;
}

/* A node is needed as widely as the most demanding output that it feeds. */
static void spread_demand(dp_graph *graph)
{
    for (int i = 0; i < graph->node_count; i++)
        graph->nodes[i].demand = graph->nodes[i].operand_count ? DP_AT_POINTS : DP_EVERYWHERE;
    for (int i = 0; i < graph->output_count; i++)
        raise_demand(&graph->nodes[graph->outputs[i].node], graph->outputs[i].demand);
    for (int i = graph->node_count - 1; i >= 0; i--) {
        const dp_node *node = &graph->nodes[i];
        for (int k = 0; k < node->operand_count; k++)
            raise_demand(&graph->nodes[node->operands[k]], node->demand);
    }
}

static dp_status check_values(const dp_graph *graph, const dp_step *steps, dp_error *err)
{
    for (int i = 0; i < graph->node_count; i++) {
        const dp_node *node = &graph->nodes[i];
        if (node->op->check_values && node->op->check_values(&steps[i], err) != DP_OK)
            return dp_fail_in(err, DP_BAD_DATA, "node %d (%s, %s)", i, node->op->name, node->name);
    }
    return DP_OK;
}

static size_t transformed_size(const dp_step *step)
{
    const dp_op *op = step->node->op;
    return op->transformed_size ? op->transformed_size(step) : 0;
}

static dp_status transform_weights(dp_graph *graph, const dp_step *steps, dp_error *err)
{
    size_t total = 0;
    for (int i = 0; i < graph->node_count; i++) {
        total += transformed_size(&steps[i]);
        if (total > MAX_TRANSFORMED_FLOATS)
            return dp_fail(err, DP_BAD_DATA, "its transformed weights would exceed 2 GiB");
    }
    float *next = graph->transformed = dp_allocate(total * sizeof(float));
    if (!next)
        return dp_out_of_memory(err);
    for (int i = 0; i < graph->node_count; i++) {
        size_t size = transformed_size(&steps[i]);
        if (!size)
            continue;
        graph->nodes[i].op->transform(&steps[i], next);
        graph->nodes[i].transformed = next;
        next += size;
    }
    return DP_OK;
}

dp_status dp_graph_prepare(dp_graph *graph, dp_error *err)
{
    if (graph->size_step && (graph->height % graph->size_step || graph->width % graph->size_step))
        return dp_fail(err, DP_BAD_DATA, "its size is no multiple of its size step");
    dp_shapes shapes;
    DP_TRY(check_inputs(graph, err));
    DP_TRY(dp_shapes_infer(graph, graph->height, graph->width, &shapes, err));
    spread_demand(graph);
    for (int i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].op->choose)
            graph->nodes[i].op->choose(&shapes.steps[i], &graph->nodes[i]);
    dp_status status = check_values(graph, shapes.steps, err);
    if (status == DP_OK)
        status = transform_weights(graph, shapes.steps, err);
    free(shapes.steps);
    return status;
}

void dp_graph_release(dp_graph *graph)
{
    free(graph->nodes);
    free(graph->transformed);
    graph->nodes = NULL;
    graph->transformed = NULL;
}
