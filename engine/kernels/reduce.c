/* Reduces each row from left to right, then the rows' results from top to bottom. */
#include <math.h>

#include "engine/kernels/kernels.h"
#include "engine/ops/modes.h"
#include "engine/simd/maths.h"

enum { VECTORS = 4 };

INLINE vf combine(bool largest, vf so_far, vf next)
{
    return largest ? vf_larger(so_far, next) : vf_add(so_far, next);
}

INLINE void tile(const dp_step *step, dp_rect over, float *out, int c, bool largest, int vectors,
                 int lanes)
{
    const dp_tensor in = *step->in[0];
    const vf start = vf_splat(largest ? -INFINITY : 0);
    vf total[VECTORS], row[VECTORS];
    UNROLLED (v, vectors)
        total[v] = start;
    for (int y = over.y0; y < over.y1; y++) {
        const float *from = dp_pixel(&in, y, over.x0) + c;
        UNROLLED (v, vectors)
            row[v] = start;
        for (int x = over.x0; x < over.x1; x++, from += in.pixel_stride)
            UNROLLED (v, vectors)
                row[v] = combine(largest, row[v], vf_load_up_to(from + v * LANES, lanes));
        UNROLLED (v, vectors)
            total[v] = combine(largest, total[v], row[v]);
    }
    int count = step->node->mode == DP_MEAN ? (over.y1 - over.y0) * (over.x1 - over.x0) : 1;
    UNROLLED (v, vectors)
        vf_store_up_to(out + c + v * LANES, vf_div(total[v], vf_splat((float)count)), lanes);
}

INLINE void sweep(const dp_step *step, const dp_part *part, bool largest)
{
    EACH_ROW (part, run, y) {
        for (int x = run->x0; x < run->x1; x++) {
            dp_rect over = dp_op_reduce.needs(step, 0, (dp_rect){y, x, y + 1, x + 1});
            float *out = dp_pixel(&step->out, y, x);
            int c = part->c0;
            for (; c + VECTORS * LANES <= part->c1; c += VECTORS * LANES)
                tile(step, over, out, c, largest, VECTORS, LANES);
            for (; c < part->c1; c += LANES)
                tile(step, over, out, c, largest, 1, part->c1 - c);
        }
    }
}

void KERNEL(reduce)(const dp_step *step, const dp_part *part)
{
    if (step->node->mode == DP_LARGEST)
        sweep(step, part, true);
    else
        sweep(step, part, false);
}
