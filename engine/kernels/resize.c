/* Blends each row of taps from left to right, then the rows from top to bottom. */
#include "engine/ops/resize.h"
#include "engine/kernels/kernels.h"

typedef struct {
    const float *rows[DP_MAX_RESIZE_TAPS];
    size_t columns[DP_MAX_RESIZE_TAPS];
    vf down[DP_MAX_RESIZE_TAPS], across[DP_MAX_RESIZE_TAPS];
} stencil;

INLINE vf blend(const stencil *s, int taps, int c, int lanes)
{
    if (taps == 1)
        return vf_load_up_to(s->rows[0] + s->columns[0] + c, lanes);
    vf sum = vf_splat(0);
    UNROLLED (i, taps) {
        vf row = vf_splat(0);
        UNROLLED (j, taps)
            row = vf_fma(vf_load_up_to(s->rows[i] + s->columns[j] + c, lanes), s->across[j], row);
        sum = vf_fma(row, s->down[i], sum);
    }
    return sum;
}

INLINE void sweep(const dp_step *step, const dp_part *part, int taps)
{
    const dp_tensor in = *step->in[0], out = step->out;
    const dp_ruler rows = dp_ruler_of(step, DP_ROWS), columns = dp_ruler_of(step, DP_COLUMNS);
    stencil s;
    EACH_ROW (part, run, y) {
        dp_sample down = dp_sample_at(rows, y);
        UNROLLED (i, taps) {
            s.rows[i] = dp_pixel(&in, dp_sample_source(rows, down, i), 0);
            s.down[i] = vf_splat(dp_sample_weight(taps, down, i));
        }
        for (int x = run->x0; x < run->x1; x++) {
            dp_sample across = dp_sample_at(columns, x);
            UNROLLED (j, taps) {
                s.columns[j] = dp_sample_source(columns, across, j) * in.pixel_stride;
                s.across[j] = vf_splat(dp_sample_weight(taps, across, j));
            }
            float *to = dp_pixel(&out, y, x);
            EACH_VECTOR (c, lanes, out.c,
                         { vf_store_up_to(to + c, blend(&s, taps, c, lanes), lanes); })
                ;
        }
    }
}

void KERNEL(resize)(const dp_step *step, const dp_part *part)
{
    UNROLLED (power, 3)
        if (dp_resize_taps(step->node->mode) == 1 << power)
            sweep(step, part, 1 << power);
}
