/* softmax(query . key * scale + bias) . value, within each row of tokens.
 *
 * The operands are queries, keys and values, each with `groups` heads side by side in its channels,
 * and optionally a bias: [key][query] for each row and head in turn, repeated if it has fewer. The
 * first scalar is the scale. */
#include "engine/ops/attention.h"

#include <math.h>

enum { QUERIES, KEYS, VALUES, BIAS };
enum { TASK_QUERIES = 4 * DP_QUERY_BLOCK };

static dp_status infer(dp_step *step, dp_error *err)
{
    const dp_tensor *q = step->in[QUERIES], *k = step->in[KEYS], *v = step->in[VALUES];
    const dp_tensor *bias = step->in[BIAS];
    int heads = step->node->groups;
    if (q->c != k->c || q->c % heads || v->c % heads || k->w != v->w || q->h != k->h ||
        q->h != v->h || (bias && (bias->w != k->w || bias->c != q->w)))
        return dp_fail(err, DP_BAD_DATA, "its operands do not fit together as %d heads", heads);
    if (k->w > DP_MAX_KEYS)
        return dp_fail(err, DP_BAD_DATA, "it has over %d keys", DP_MAX_KEYS);
    return dp_set_shape(step, q->h, q->w, v->c, err);
}

static double logit(const dp_step *step, const dp_exact_tensor *in, int y, int x, int head, int key)
{
    int heads = step->node->groups, depth = in[QUERIES].c / heads;
    double sum = 0;
    for (int c = head * depth; c < (head + 1) * depth; c++)
        sum += dp_exact_pixel(&in[QUERIES], y, x)[c] * dp_exact_pixel(&in[KEYS], y, key)[c];
    sum *= step->node->scalars[0];
    if (step->in[BIAS])
        sum += dp_exact_pixel(&in[BIAS], (y * heads + head) % in[BIAS].h, key)[x];
    return sum;
}

void dp_blend_exactly(dp_blend *blend, double logit, const double *value, int depth, double *out)
{
    double largest = fmax(blend->largest, logit);
    double earlier = blend->total * exp(blend->largest - largest), weight = exp(logit - largest);
    for (int c = 0; c < depth; c++)
        out[c] = ((blend->total ? out[c] * earlier : 0) + value[c] * weight) / (earlier + weight);
    *blend = (dp_blend){largest, earlier + weight};
}

static void reference(const dp_step *step, const dp_exact_tensor *in, int y, int x, double *out)
{
    int depth = step->out.c / step->node->groups;
    for (int head = 0; head < step->node->groups; head++) {
        dp_blend blend = {-INFINITY, 0};
        for (int key = 0; key < in[KEYS].w; key++)
            dp_blend_exactly(&blend, logit(step, in, y, x, head, key),
                             dp_exact_pixel(&in[VALUES], y, key) + head * depth, depth,
                             out + head * depth);
    }
}

size_t dp_attention_scratch(int keys, int depth, int value_depth)
{
    size_t padded = (size_t)dp_round_up(value_depth, DP_PANEL);
    size_t floats = (size_t)keys * (DP_SCORE_PITCH + padded + 1) + (size_t)depth * DP_QUERY_BLOCK +
                    padded + DP_QUERY_BLOCK;
    return floats * sizeof(float) + 5 * (size_t)keys * sizeof(float *) + DP_CACHE_LINE;
}

static dp_tiling tiling(const dp_step *step)
{
    int heads = step->node->groups, value_depth = step->out.c / heads;
    return (dp_tiling){DP_KERNEL_attention,
                       1,
                       1,
                       .task_tiles = TASK_QUERIES,
                       .channel_unit = value_depth,
                       .scratch_bytes = dp_attention_scratch(
                           step->in[KEYS]->w, step->in[KEYS]->c / heads, value_depth)};
}

static dp_rect needs(const dp_step *step, int operand, dp_rect part)
{
    if (operand == BIAS)
        return dp_whole(step->in[BIAS]);
    return operand == QUERIES ? part : (dp_rect){part.y0, 0, part.y1, step->in[operand]->w};
}

static double flops(const dp_step *step)
{
    return 2.0 * step->in[KEYS]->w * (step->in[KEYS]->c + step->out.c) / step->out.c;
}

const dp_op dp_op_attention = {
    .name = "attention",
    .min_operands = 3,
    .max_operands = 4,
    .infer = infer,
    .reference = reference,
    .tiling = tiling,
    .needs = needs,
    .flops = flops,
};
