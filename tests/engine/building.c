#include "tests/engine/building.h"

#include <stdio.h>
#include <stdlib.h>

int draw(test_case *t, int low, int high)
{
    return dp_random_int(&t->random, low, high);
}

dp_tensor draw_shape(test_case *t, int least_side, int most_side, int most_channels)
{
    dp_tensor shape = {0};
    shape.h = draw(t, least_side, most_side);
    shape.w = draw(t, least_side, most_side);
    shape.c = draw(t, 1, most_channels);
    return shape;
}

float *draw_values(test_case *t, size_t count, double reach)
{
    float *values = t->values[t->graph.node_count] = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)dp_random_real(&t->random, -reach, reach);
    return values;
}

dp_node node_of(const dp_op *op, int operand)
{
    return (dp_node){op,
                     .name = op->name,
                     .operand_count = operand >= 0,
                     .operands = {operand},
                     .kernel = {1, 1},
                     .stride = {1, 1},
                     .dilation = {1, 1},
                     .groups = 1};
}

dp_step step_of(const test_case *t, const dp_node *node)
{
    dp_step step = {node, node->layout.base, .in = {NULL}};
    for (int i = 0; i < node->operand_count; i++)
        step.in[i] = &t->shapes[node->operands[i]];
    return step;
}

void insist(dp_status status, const dp_error *err)
{
    if (status != DP_OK) {
        fprintf(stderr, "a test's graph is refused: %s\n", err->message);
        abort();
    }
}

int add(test_case *t, dp_node node)
{
    dp_step step = step_of(t, &node);
    dp_error err;
    insist(node.op->infer(&step, &err), &err);
    t->graph.nodes[t->graph.node_count] = node;
    t->shapes[t->graph.node_count] = step.out;
    return t->graph.node_count++;
}

dp_layout plain_walk(dp_tensor shape)
{
    return (dp_layout){{shape.h, shape.w, shape.c},
                       {1, 1, 1, shape.h, shape.w, shape.c},
                       {0, 0, 0, shape.w * shape.c, shape.c, 1},
                       0};
}

static dp_port port_of(const test_case *t, int node)
{
    return (dp_port){"port", node, 3, .layout.base = plain_walk(t->shapes[node])};
}

int source(test_case *t, const dp_op *op, dp_tensor shape, double reach)
{
    dp_node node = node_of(op, -1);
    node.layout.base = plain_walk(shape);
    float *values = draw_values(t, dp_elements(&shape), reach);
    if (op == &dp_op_constant)
        node.weight = (dp_weights){values, dp_elements(&shape)};
    int index = add(t, node);
    if (op == &dp_op_input)
        t->graph.inputs[t->graph.input_count++] = port_of(t, index);
    return index;
}

int slice(test_case *t, int operand, int first, int count)
{
    dp_node node = node_of(&dp_op_slice, operand);
    node.layout.base.offset = first;
    node.channels = count;
    return add(t, node);
}

/* Half the time it is part of a wider tensor, so kernels meet both kinds of pixel stride. */
int input(test_case *t, dp_tensor shape, double reach)
{
    int spare = draw(t, 0, 1) * 3, channels = shape.c;
    shape.c += spare;
    int whole = source(t, &dp_op_input, shape, reach);
    return spare ? slice(t, whole, 1, channels) : whole;
}

void output(test_case *t, int node)
{
    t->graph.outputs[t->graph.output_count++] = port_of(t, node);
}

int draw_activation(test_case *t)
{
    return draw(t, 0, DP_ERF); /* those after it are not finite everywhere */
}
