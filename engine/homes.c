#include "engine/homes.h"

#include <stdlib.h>

static void count_readers(const dp_graph *graph, dp_home *homes)
{
    for (int i = 0; i < graph->node_count; i++) {
        const dp_node *node = &graph->nodes[i];
        homes[i] = (dp_home){.host = DP_OWN_HOME, .stays_flat = node->operand_count == 0};
        for (int k = 0; k < node->operand_count; k++) {
            homes[node->operands[k]].readers++;
            homes[node->operands[k]].stays_flat |= node->op->reads_flat;
        }
    }
    for (int i = 0; i < graph->output_count; i++) {
        homes[graph->outputs[i].node].readers++;
        homes[graph->outputs[i].node].stays_flat = true;
    }
}

static void lodge(dp_home *homes, int guest, int host, int channel)
{
    homes[guest].host = host;
    homes[guest].channel = channel;
    homes[host].hosts = true;
}

/* Operands that have no other home are written straight into the result. The kernel copies the
 * rest, if there are any. */
static bool host_operands(const dp_step *step, int index, dp_home *homes)
{
    bool all = true;
    for (int k = 0, channel = 0; k < step->node->operand_count; channel += step->in[k++]->c) {
        int operand = step->node->operands[k];
        if (homes[operand].host == DP_OWN_HOME && !homes[operand].stays_flat)
            lodge(homes, operand, index, channel);
        else
            all = false;
    }
    return all;
}

static bool is_plain_order(const dp_layout *walk)
{
    for (int i = DP_MAX_RANK - 1, expected = 1; i >= 0; expected *= walk->dims[i--])
        if (walk->dims[i] > 1 && walk->strides[i] != expected)
            return false;
    return true;
}

void dp_homes_share(const dp_graph *graph, dp_step *steps, dp_home *homes)
{
    count_readers(graph, homes);
    for (int i = 0; i < graph->node_count; i++) {
        const dp_node *node = &graph->nodes[i];
        bool is_view = false;
        if (node->op == &dp_op_concat) {
            is_view = node->axis == DP_CHANNELS && host_operands(&steps[i], i, homes);
        } else if (node->op == &dp_op_slice || node->op == &dp_op_gather) {
            homes[i].reshaped = node->op == &dp_op_gather;
            is_view = homes[i].reshaped ? is_plain_order(&steps[i].layout) : !homes[i].stays_flat;
            if (is_view)
                lodge(homes, i, node->operands[0], steps[i].layout.offset);
        }
        if (is_view)
            steps[i].tiling.kernel = DP_NO_KERNEL;
        else
            homes[i].reshaped = false;
    }
}

int dp_home_owner(const dp_home *homes, int node)
{
    while (homes[node].host != DP_OWN_HOME)
        node = homes[node].host;
    return node;
}

static int larger_first(const void *left, const void *right)
{
    const dp_home *a = *(dp_home *const *)left, *b = *(dp_home *const *)right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size) : (a > b) - (a < b);
}

/* Largest first, each into the lowest gap that is free for as long as it is needed. */
dp_status dp_homes_pack(dp_home *homes, int count, size_t *total, dp_error *err)
{
    dp_home **list = malloc((size_t)count * sizeof(dp_home *));
    if (!list)
        return dp_out_of_memory(err);
    for (int i = 0; i < count; i++)
        list[i] = &homes[i];
    qsort(list, (size_t)count, sizeof(dp_home *), larger_first);

    *total = 0;
    for (int i = 0; i < count && list[i]->size; i++) { /* those before i are in order of offset */
        dp_home *home = list[i];
        for (int k = 0; k < i && list[k]->offset < home->offset + home->size; k++) {
            size_t end = list[k]->offset + list[k]->size;
            if (list[k]->first_use <= home->last_use && home->first_use <= list[k]->last_use &&
                end > home->offset)
                home->offset = end;
        }
        int place = i;
        for (; place > 0 && list[place - 1]->offset > home->offset; place--)
            list[place] = list[place - 1];
        list[place] = home;
        if (home->offset + home->size > *total)
            *total = home->offset + home->size;
    }
    free(list);
    return DP_OK;
}

void dp_homes_move_in(const dp_home *homes, int count, float *arena, dp_step *steps)
{
    for (int i = 0; i < count; i++) {
        size_t offset = 0;
        int owner = i;
        bool own_pixels = false;
        for (; homes[owner].host != DP_OWN_HOME; owner = homes[owner].host) {
            offset += (size_t)homes[owner].channel;
            own_pixels |= homes[owner].reshaped;
            if (!own_pixels)
                steps[i].out.pixel_stride = (size_t)steps[homes[owner].host].out.c;
        }
        const dp_node *node = steps[owner].node;
        float *start = node->op == &dp_op_constant ? (float *)node->weight.values
                                                   : arena + homes[owner].offset;
        steps[i].out.data = start + offset;
    }
}
