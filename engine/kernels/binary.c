#include "engine/kernels/kernels.h"
#include "engine/ops/modes.h"

/* One operand along a row of the output. */
typedef struct {
    const float *next;
    size_t pixel_stride; /* 0 if one pixel is repeated */
    bool one_channel;
} operand;

static operand operand_at(const dp_tensor *tensor, int y, int x)
{
    return (operand){dp_pixel(tensor, tensor->h == 1 ? 0 : y, tensor->w == 1 ? 0 : x),
                     tensor->w == 1 ? 0 : tensor->pixel_stride, tensor->c == 1};
}

INLINE vf fetch(operand from, int c, int lanes)
{
    return from.one_channel ? vf_splat(*from.next) : vf_load_up_to(from.next + c, lanes);
}

INLINE vf combine(int mode, vf a, vf b)
{
    return mode == DP_ADD        ? vf_add(a, b)
           : mode == DP_SUBTRACT ? vf_sub(a, b)
           : mode == DP_MULTIPLY ? vf_mul(a, b)
                                 : vf_div(a, b);
}

INLINE void sweep(int mode, const dp_step *step, const dp_part *part)
{
    const dp_tensor out = step->out;
    EACH_ROW (part, run, y) {
        operand a = operand_at(step->in[0], y, run->x0), b = operand_at(step->in[1], y, run->x0);
        for (int x = run->x0; x < run->x1; x++) {
            float *to = dp_pixel(&out, y, x);
            int c = 0;
            for (; c + LANES <= out.c; c += LANES)
                vf_store(to + c, combine(mode, fetch(a, c, LANES), fetch(b, c, LANES)));
            if (c < out.c)
                vf_store_part(to + c, combine(mode, fetch(a, c, out.c - c), fetch(b, c, out.c - c)),
                              out.c - c);
            a.next += a.pixel_stride;
            b.next += b.pixel_stride;
        }
    }
}

void KERNEL(binary)(const dp_step *step, const dp_part *part)
{
    UNROLLED (mode, DP_DIVIDE + 1)
        if (mode == step->node->mode)
            sweep(mode, step, part);
    dp_finish(step, part, NULL);
}
