/* Cases for the products of computed tensors. */
#include "tests/engine/building.h"

void build_matmul(test_case *t)
{
    dp_tensor left = draw_shape(t, 1, 19, 40), right = {draw(t, 0, 1) ? left.h : 1, left.c, .c = 1};
    dp_node node = node_of(&dp_op_matmul, input(t, left, 1));
    right.c = draw(t, 1, 150);
    node.operands[node.operand_count++] = input(t, right, 1);
    output(t, add(t, node));
}

void build_attention(test_case *t)
{
    int heads = draw(t, 1, 3), rows = draw(t, 1, 3), queries = draw(t, 1, 140);
    int keys = draw(t, 1, 50), depth = heads * draw(t, 1, 20);
    dp_node node = node_of(&dp_op_attention, input(t, (dp_tensor){rows, queries, .c = depth}, 2));
    node.operands[node.operand_count++] = input(t, (dp_tensor){rows, keys, .c = depth}, 2);
    depth = heads * draw(t, 1, 40);
    node.operands[node.operand_count++] = input(t, (dp_tensor){rows, keys, .c = depth}, 1);
    int biases = draw(t, 0, 2) * heads;
    if (biases)
        node.operands[node.operand_count++] = input(t, (dp_tensor){biases, keys, .c = queries}, 3);
    node.groups = heads;
    node.scalars[0] = 0.3;
    output(t, add(t, node));
}

void build_window_attention(test_case *t)
{
    dp_tensor shape = draw_shape(t, 1, 19, 20);
    int heads = draw(t, 1, 3), shifted = draw(t, 0, 1);
    shape.c *= 3 * heads;
    dp_node node = node_of(&dp_op_window_attention, input(t, shape, 2));
    for (int axis = 0; axis < 2; axis++) {
        node.kernel[axis] = draw(t, 0, 3) ? draw(t, 1, 7) : 9;
        node.pad[axis] = shifted * node.kernel[axis] / 2;
    }
    size_t tokens = (size_t)node.kernel[0] * node.kernel[1], positions = heads * tokens * tokens;
    float *values = draw_values(t, positions + shape.c, 2);
    node.weight = (dp_weights){values, positions};
    node.bias = (dp_weights){values + positions, (size_t)shape.c};
    node.groups = heads;
    output(t, add(t, node));
}
