#include "engine/ops/common.h"

enum { TASK_WORK = 1 << 15 };

dp_status dp_set_shape(dp_step *step, int64_t h, int64_t w, int64_t c, dp_error *err)
{
    bool empty = h < 1 || w < 1 || c < 1;
    if (empty || h > DP_MAX_SIDE || w > DP_MAX_SIDE || c > DP_MAX_SIDE ||
        h * w > DP_MAX_ELEMENTS / c)
        return dp_fail(err, DP_BAD_DATA, "an output of %lldx%lldx%lld is %s", (long long)h,
                       (long long)w, (long long)c, empty ? "empty" : "too large");
    step->out = (dp_tensor){(int)h, (int)w, (int)c, .row_mask = -1, .pixel_stride = (size_t)c};
    return DP_OK;
}

dp_status dp_infer_same_shape(dp_step *step, dp_error *err)
{
    return dp_set_shape(step, step->in[0]->h, step->in[0]->w, step->in[0]->c, err);
}

dp_status dp_infer_stated_shape(dp_step *step, dp_error *err)
{
    const int *shape = step->layout.shape;
    return dp_set_shape(step, shape[DP_ROWS], shape[DP_COLUMNS], shape[DP_CHANNELS], err);
}

dp_status dp_check_weights(const dp_weights *weights, const char *what, int64_t expected,
                           dp_error *err)
{
    if ((int64_t)weights->count != expected)
        return dp_fail(err, DP_BAD_DATA, "its %s has %zu values, not %lld", what, weights->count,
                       (long long)expected);
    return DP_OK;
}

dp_status dp_check_gain_and_bias(const dp_step *step, dp_error *err)
{
    DP_TRY(dp_check_weights(&step->node->weight, "weight", step->in[0]->c, err));
    return dp_check_weights(&step->node->bias, "bias", step->in[0]->c, err);
}

dp_status dp_check_walk(const dp_layout *layout, size_t visits, size_t available, dp_error *err)
{
    double count = 1, last = layout->offset;
    for (int i = 0; i < DP_MAX_RANK; i++) {
        count *= layout->dims[i];
        last += (double)(layout->dims[i] - 1) * layout->strides[i];
    }
    if (count != (double)visits || last >= (double)available)
        return dp_fail(err, DP_BAD_DATA, "its dims and strides do not fit the tensor");
    return DP_OK;
}

dp_rect dp_needs_same_pixels(const dp_step *step, int operand, dp_rect part)
{
    (void)step, (void)operand;
    return part;
}

dp_rect dp_needs_everything(const dp_step *step, int operand, dp_rect part)
{
    (void)part;
    return dp_whole(step->in[operand]);
}

dp_tiling dp_tile_pixels(dp_kernel_id kernel, double work)
{
    return (dp_tiling){kernel, 1, 1, .task_tiles = 1 + (int)(TASK_WORK / work)};
}

double dp_one_flop(const dp_step *step)
{
    (void)step;
    return 1;
}
