/* Cases for the kernels that multiply no matrices. */
#include "tests/engine/building.h"

void build_carafe(test_case *t)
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

int reduce(test_case *t, int operand, int mode)
{
    dp_node node = node_of(&dp_op_reduce, operand);
    node.axis = draw(t, 1, 3);
    node.mode = mode;
    return add(t, node);
}

void build_reduce(test_case *t)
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

void build_activate(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 50);
    int activation = draw(t, 1, DP_ACTIVATION_COUNT - 1);
    int from = input(t, shape, draw(t, 0, 3) || activation == DP_EXP ? 8 : 120);
    if (activation == DP_LOG || activation == DP_SQRT)
        from = activate(t, from, DP_ABS);
    output(t, activate(t, from, activation));
}

int binary(test_case *t, int a, int b, int mode)
{
    dp_node node = node_of(&dp_op_binary, a);
    node.operands[node.operand_count++] = b;
    node.mode = mode;
    node.activation = draw_activation(t);
    return add(t, node);
}

static dp_tensor with_axes_of_one(test_case *t, dp_tensor shape)
{
    shape.h = draw(t, 0, 2) ? shape.h : 1;
    shape.w = draw(t, 0, 2) ? shape.w : 1;
    shape.c = draw(t, 0, 2) ? shape.c : 1;
    return shape;
}

void build_binary(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 50);
    int a = input(t, with_axes_of_one(t, shape), 1), mode = draw(t, DP_ADD, DP_KEEP);
    int b = source(t, &dp_op_constant, with_axes_of_one(t, shape), 1);
    output(t, binary(t, a, mode == DP_DIVIDE ? activate(t, b, DP_SIGMOID) : b, mode));
}

void build_concat(test_case *t)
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

void build_slice(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 50);
    int from = input(t, shape, 1), first = draw(t, 0, shape.c - 1);
    output(t, slice(t, from, first, draw(t, 1, shape.c - first)));
}

void build_gather(test_case *t)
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

dp_node pool(test_case *t, int operand)
{
    dp_node node = node_of(&dp_op_pool, operand);
    node.mode = draw(t, DP_POOL_MAX, DP_POOL_PADDED_MEAN);
    for (int axis = 0; axis < 2; axis++) {
        int side = dp_side(&t->shapes[operand], axis);
        node.kernel[axis] = draw(t, 1, dp_min(side, 5));
        node.stride[axis] = draw(t, 1, 3);
        node.dilation[axis] = node.mode == DP_POOL_MAX && side > 9 ? draw(t, 1, 2) : 1;
        node.pad[axis] = draw(t, 0, node.kernel[axis] / 2);
        node.pad[axis + 2] = node.pad[axis] + draw(t, 0, 1) * (node.stride[axis] - 1);
    }
    return node;
}

void build_pool(test_case *t)
{
    dp_node node = pool(t, input(t, draw_shape(t, 1, 29, 90), 1));
    if (draw(t, 0, 2) == 0) {
        node.op = &dp_op_adaptive_pool;
        node.layout.base = plain_walk(draw_shape(t, 1, 15, 1));
    }
    output(t, add(t, node));
}

dp_node resize(test_case *t, int operand)
{
    dp_node node = node_of(&dp_op_resize, operand);
    node.mode = draw(t, DP_NEAREST, DP_BICUBIC_CORNERS);
    node.layout.base = plain_walk(draw_shape(t, 1, 40, 1));
    return node;
}

void build_resize(test_case *t)
{
    dp_node node = resize(t, input(t, draw_shape(t, 2, 19, 50), 1));
    for (int axis = 0; axis < 2; axis++)
        node.scalars[axis] = draw(t, 0, 1) ? 0 : draw(t, 5, 30) / 10.0;
    output(t, add(t, node));
}

dp_node pad(test_case *t, int operand)
{
    dp_node node = node_of(&dp_op_pad, operand);
    node.mode = draw(t, DP_CONSTANT, DP_CIRCULAR);
    node.scalars[0] = draw(t, -1, 1);
    for (int side = 0; side < 4; side++) {
        int size = dp_side(&t->shapes[operand], side % 2);
        node.pad[side] = draw(t, -(size - 1) / 3, dp_min(size - 1, 6));
    }
    return node;
}

/* The activation before it makes a ring of rows, where bands are small. */
void build_pad(test_case *t)
{
    int from = input(t, draw_shape(t, 1, 40, 30), 1);
    output(t, add(t, pad(t, activate(t, from, DP_TANH))));
}

void build_take(test_case *t)
{
    dp_node node = node_of(&dp_op_take, input(t, draw_shape(t, 1, 19, 50), 1));
    node.axis = draw(t, DP_ROWS, DP_CHANNELS);
    node.operands[node.operand_count++] = source(t, &dp_op_constant, draw_shape(t, 1, 1, 40), 30);
    output(t, add(t, node));
}

void build_reduce_channels(test_case *t)
{
    dp_node node = node_of(&dp_op_reduce, input(t, draw_shape(t, 1, 19, 150), 1));
    node.axis = 1 << DP_CHANNELS;
    node.mode = draw(t, DP_MEAN, DP_LARGEST);
    output(t, add(t, node));
}

void build_softmax(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 150);
    dp_node node = node_of(&dp_op_softmax, input(t, shape, draw(t, 0, 3) ? 3 : 200));
    node.mode = draw(t, DP_SOFTMAX, DP_LOG_SOFTMAX);
    output(t, add(t, node));
}

static dp_node norm(test_case *t, const dp_op *op, int operand)
{
    dp_node node = node_of(op, operand);
    size_t channels = (size_t)t->shapes[operand].c;
    float *values = draw_values(t, 2 * channels, 2);
    node.weight = (dp_weights){values, channels};
    node.bias = (dp_weights){values + channels, channels};
    node.scalars[0] = 0.01;
    return node;
}

void build_layer_norm(test_case *t)
{
    dp_node node = norm(t, &dp_op_layer_norm, input(t, draw_shape(t, 1, 19, 150), 2));
    node.mode = draw(t, DP_CENTRED, DP_RMS);
    node.activation = draw_activation(t);
    output(t, add(t, node));
}

void build_group_norm(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 12);
    int groups = draw(t, 1, 12);
    shape.c *= groups;
    int from = activate(t, input(t, shape, 2), DP_ABS); /* so that the mean matters */
    dp_node node = norm(t, &dp_op_group_statistics, from);
    node.groups = groups;
    int statistics = add(t, node);

    node = node_of(&dp_op_affine, from);
    for (int row = 0; row < 2; row++) {
        dp_node view = node_of(&dp_op_gather, statistics);
        view.layout.base = plain_walk((dp_tensor){1, 1, .c = shape.c});
        view.layout.base.offset = row * shape.c;
        node.operands[node.operand_count++] = add(t, view);
    }
    node.activation = draw(t, 0, 1) ? DP_RELU : draw_activation(t);
    output(t, add(t, node));
}
