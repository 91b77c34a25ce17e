#include "tests/engine/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/ops/filter.h"
#include "engine/ops/modes.h"

/* No expression here draws twice, since C leaves the order open and the cases must be the same
 * under every compiler. */
static int draw(test_case *t, int low, int high)
{
    return dp_random_int(&t->random, low, high);
}

static dp_tensor draw_shape(test_case *t, int least_side, int most_side, int most_channels)
{
    dp_tensor shape = {0};
    shape.h = draw(t, least_side, most_side);
    shape.w = draw(t, least_side, most_side);
    shape.c = draw(t, 1, most_channels);
    return shape;
}

static float *draw_values(test_case *t, size_t count, double reach)
{
    float *values = t->values[t->graph.node_count] = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)dp_random_real(&t->random, -reach, reach);
    return values;
}

static dp_node node_of(const dp_op *op, int operand)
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

static dp_step step_of(const test_case *t, const dp_node *node)
{
    dp_step step = {node, node->layout.base, .in = {NULL}};
    for (int i = 0; i < node->operand_count; i++)
        step.in[i] = &t->shapes[node->operands[i]];
    return step;
}

static void insist(dp_status status, const dp_error *err)
{
    if (status != DP_OK) {
        fprintf(stderr, "a test's graph is refused: %s\n", err->message);
        abort();
    }
}

static int add(test_case *t, dp_node node)
{
    dp_step step = step_of(t, &node);
    dp_error err;
    insist(node.op->infer(&step, &err), &err);
    t->graph.nodes[t->graph.node_count] = node;
    t->shapes[t->graph.node_count] = step.out;
    return t->graph.node_count++;
}

static dp_layout plain_walk(dp_tensor shape)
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

static int source(test_case *t, const dp_op *op, dp_tensor shape, double reach)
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

static int slice(test_case *t, int operand, int first, int count)
{
    dp_node node = node_of(&dp_op_slice, operand);
    node.layout.base.offset = first;
    node.channels = count;
    return add(t, node);
}

/* Half the time it is part of a wider tensor, so kernels meet both kinds of pixel stride. */
static int input(test_case *t, dp_tensor shape, double reach)
{
    int spare = draw(t, 0, 1) * 3, channels = shape.c;
    shape.c += spare;
    int whole = source(t, &dp_op_input, shape, reach);
    return spare ? slice(t, whole, 1, channels) : whole;
}

static void output(test_case *t, int node)
{
    t->graph.outputs[t->graph.output_count++] = port_of(t, node);
}

static int filter(test_case *t, dp_node node)
{
    dp_step step = step_of(t, &node);
    dp_filter sizes = dp_filter_of(&step);
    size_t biases = (size_t)sizes.groups * sizes.padded_outputs;
    size_t weights = biases * sizes.taps * sizes.inputs;
    float *values = draw_values(t, weights + biases, sqrt(3.0 / (sizes.taps * sizes.inputs)));
    node.weight = (dp_weights){values, weights};
    node.bias = (dp_weights){values + weights, biases};
    node.activation = draw(t, 0, DP_ERF);
    node.mode = draw(t, DP_ADD_THEN_ACTIVATE, DP_ACTIVATE_THEN_ADD);
    return add(t, node);
}

/* Ends the case with `node`, or with its twin that has a residual. */
static void finish_filter(test_case *t, dp_node node)
{
    int made = filter(t, node);
    if (draw(t, 0, 1)) {
        node.operands[node.operand_count++] = input(t, t->shapes[made], 1);
        made = filter(t, node);
    }
    output(t, made);
}

/* A random window, and an input that it fits. */
static dp_node windowed(test_case *t, const dp_op *op, int channels)
{
    dp_node node = node_of(op, 0);
    int sides[2];
    for (int axis = 0; axis < 2; axis++) {
        node.kernel[axis] = draw(t, 1, 5);
        node.stride[axis] = draw(t, 1, 3);
        node.dilation[axis] = draw(t, 0, 2) ? 1 : 2;
        int span = dp_window_span(&node, axis), transposed = op == &dp_op_conv_transpose;
        node.pad[axis] = draw(t, 0, transposed ? (span - 1) / 2 : span);
        node.pad[axis + 2] = draw(t, -transposed, transposed ? (span - 1) / 2 : span);
        int least = transposed ? 1 : dp_max(1, span - node.pad[axis] - node.pad[axis + 2]);
        sides[axis] = least + draw(t, 0, transposed ? 7 : 17);
    }
    node.operands[0] = input(t, (dp_tensor){sides[0], sides[1], .c = channels}, 1);
    return node;
}

static void build_grouped(test_case *t, const dp_op *op)
{
    int groups = draw(t, 0, 2) ? 1 : 3;
    dp_node node = windowed(t, op, groups * draw(t, 1, 19));
    node.groups = groups;
    node.channels = groups * draw(t, 2, 90 / groups);
    finish_filter(t, node);
}

static void build_direct(test_case *t)
{
    build_grouped(t, &dp_op_conv);
}

static void build_transposed(test_case *t)
{
    build_grouped(t, &dp_op_conv_transpose);
}

static void build_depthwise(test_case *t)
{
    int channels = draw(t, 2, 150);
    dp_node node = windowed(t, &dp_op_conv, channels);
    node.groups = node.channels = channels;
    finish_filter(t, node);
}

static dp_node same_size_conv(int operand, int kernel, int channels)
{
    dp_node node = node_of(&dp_op_conv, operand);
    node.kernel[0] = node.kernel[1] = kernel;
    node.pad[0] = node.pad[1] = node.pad[2] = node.pad[3] = kernel / 2;
    node.channels = channels;
    return node;
}

static void build_winograd(test_case *t)
{
    dp_tensor shape = draw_shape(t, 17, 27, 20);
    shape.c += 24;
    int from = input(t, shape, 1);
    dp_node node = same_size_conv(from, 3, draw(t, 24, 85));
    for (int side = 0; side < 4; side++)
        node.pad[side] = draw(t, 0, 2);
    finish_filter(t, node);
}

static void build_carafe(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 11, 70);
    dp_node node = node_of(&dp_op_carafe, input(t, shape, 1));
    shape.c = 1;
    for (int axis = 0; axis < 2; axis++) {
        node.kernel[axis] = 2 * draw(t, 0, 2) + 1;
        node.stride[axis] = draw(t, 1, 3);
        shape.c *= node.kernel[axis] * node.stride[axis];
    }
    node.operands[node.operand_count++] = input(t, shape, draw(t, 0, 3) ? 3 : 200);
    output(t, add(t, node));
}

static int reduce(test_case *t, int operand, int mode)
{
    dp_node node = node_of(&dp_op_reduce, operand);
    node.axis = draw(t, 1, 3);
    node.mode = mode;
    return add(t, node);
}

static void build_reduce(test_case *t)
{
    int from = input(t, draw_shape(t, 1, 19, 150), 1);
    output(t, reduce(t, from, draw(t, DP_MEAN, DP_LARGEST)));
}

static int activate(test_case *t, int operand, int activation)
{
    dp_node node = node_of(&dp_op_activate, operand);
    node.activation = activation;
    return add(t, node);
}

static void build_activate(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 50);
    int from = input(t, shape, draw(t, 0, 3) ? 8 : 120);
    output(t, activate(t, from, draw(t, 1, DP_ERF)));
}

static int binary(test_case *t, int a, int b, int mode)
{
    dp_node node = node_of(&dp_op_binary, a);
    node.operands[node.operand_count++] = b;
    node.mode = mode;
    node.activation = draw(t, 0, DP_ERF);
    return add(t, node);
}

static dp_tensor with_axes_of_one(test_case *t, dp_tensor shape)
{
    shape.h = draw(t, 0, 2) ? shape.h : 1;
    shape.w = draw(t, 0, 2) ? shape.w : 1;
    shape.c = draw(t, 0, 2) ? shape.c : 1;
    return shape;
}

static void build_binary(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 50);
    int a = input(t, with_axes_of_one(t, shape), 1), mode = draw(t, DP_ADD, DP_DIVIDE);
    int b = source(t, &dp_op_constant, with_axes_of_one(t, shape), 1);
    output(t, binary(t, a, mode == DP_DIVIDE ? activate(t, b, DP_SIGMOID) : b, mode));
}

static void build_concat(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 9, 30);
    dp_node node = node_of(&dp_op_concat, input(t, shape, 1));
    node.axis = draw(t, DP_ROWS, DP_CHANNELS);
    for (int more = draw(t, 1, 3); more > 0; more--) {
        *(node.axis == DP_ROWS ? &shape.h : node.axis == DP_COLUMNS ? &shape.w : &shape.c) += 3;
        node.operands[node.operand_count++] = activate(t, input(t, shape, 1), DP_RELU);
    }
    output(t, add(t, node));
}

static void build_slice(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 50);
    int from = input(t, shape, 1), first = draw(t, 0, shape.c - 1);
    output(t, slice(t, from, first, draw(t, 1, shape.c - first)));
}

static void build_gather(test_case *t)
{
    dp_node node = node_of(&dp_op_gather, input(t, (dp_tensor){9, 11, .c = 13}, 1));
    dp_layout *walk = &node.layout.base;
    for (int i = 0; i < DP_MAX_RANK; i++) {
        walk->dims[i] = draw(t, 1, 5);
        walk->strides[i] = draw(t, 0, 2) ? draw(t, 0, 50) : 1;
    }
    walk->offset = draw(t, 0, 50);
    for (int axis = 0; axis < 3; axis++) /* its axes do not line up with the walk's */
        walk->shape[axis] = walk->dims[axis] * walk->dims[axis + 3];
    output(t, add(t, node));
}

/* One of the earlier tensors with the same pixels as `like`. */
static int partner(test_case *t, int like, bool same_channels)
{
    for (;;) {
        int other = draw(t, 0, like);
        const dp_tensor *a = &t->shapes[other], *b = &t->shapes[like];
        if (a->h == b->h && a->w == b->w && (!same_channels || a->c == b->c))
            return other;
    }
}

static int add_block(test_case *t, int last)
{
    dp_tensor shape = t->shapes[last];
    dp_node node = same_size_conv(last, 3, draw(t, 14, 34));
    switch (draw(t, 0, 9)) {
    case 0:
        node.stride[0] = node.stride[1] = shape.h > 20 ? draw(t, 2, 4) : 1;
        return filter(t, node);
    case 1:
        node.op = &dp_op_conv_transpose;
        node.stride[0] = shape.h < 30 ? 2 : 1;
        return filter(t, node);
    case 2:
        node.groups = node.channels = shape.c;
        return filter(t, node);
    case 3:
        node = same_size_conv(last, 1, shape.c);
        node.operands[node.operand_count++] = partner(t, last, true);
        return filter(t, node);
    case 4:
    case 5:
        node = node_of(&dp_op_concat, partner(t, last, false));
        node.operands[node.operand_count++] = last;
        node.axis = DP_CHANNELS;
        return shape.c < 60 ? add(t, node) : slice(t, last, 7, 21);
    case 6:
        return slice(t, last, shape.c / 3, shape.c - shape.c / 3);
    case 7:
        return binary(t, last, reduce(t, last, DP_MEAN), DP_SUBTRACT);
    case 8:
        node = node_of(&dp_op_gather, last);
        node.layout.base = plain_walk((dp_tensor){shape.w, shape.h, .c = shape.c});
        return add(t, node);
    default:
        return filter(t, node);
    }
}

/* Branches, joins and views at random, to try the planner and the region walk. */
static void build_network(test_case *t)
{
    int last = source(t, &dp_op_input, draw_shape(t, 13, 37, 20), 1);
    for (int blocks = draw(t, 4, 12); blocks > 0; blocks--) {
        if (draw(t, 0, 5) == 0) {
            output(t, last);
            last = draw(t, 0, last);
        }
        last = add_block(t, last);
    }
    output(t, last);
}

const case_family FAMILIES[] = {
    {"direct", DP_KERNEL_direct, build_direct},
    {"transposed", DP_KERNEL_transposed, build_transposed},
    {"winograd", DP_KERNEL_winograd, build_winograd},
    {"depthwise", DP_KERNEL_depthwise, build_depthwise},
    {"carafe", DP_KERNEL_carafe, build_carafe},
    {"reduce", DP_KERNEL_reduce, build_reduce},
    {"activate", DP_KERNEL_activate, build_activate},
    {"binary", DP_KERNEL_binary, build_binary},
    {"concat", DP_KERNEL_concat, build_concat},
    {"slice", DP_KERNEL_slice, build_slice},
    {"gather", DP_KERNEL_gather, build_gather},
    {"network", DP_KERNEL_direct, build_network},
};
const int FAMILY_COUNT = DP_COUNT(FAMILIES);

test_case *case_create(const case_family *family, int seed, dp_demand demand)
{
    test_case *t = calloc(1, sizeof *t);
    t->random.state = (uint64_t)seed * 1000 + (uint64_t)(family - FAMILIES);
    t->graph.nodes = calloc(MAX_CASE_NODES, sizeof *t->graph.nodes);
    family->build(t);
    for (int i = 0; i < t->graph.output_count; i++) /* with several, the first is always dense */
        t->graph.outputs[i].demand = i == 0 && t->graph.output_count > 1 ? DP_EVERYWHERE : demand;
    dp_error err;
    insist(dp_graph_prepare(&t->graph, &err), &err);
    return t;
}

void case_free(test_case *test)
{
    for (int i = 0; i < MAX_CASE_NODES; i++)
        free(test->values[i]);
    dp_graph_release(&test->graph);
    free(test);
}
