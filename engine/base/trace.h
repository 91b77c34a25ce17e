/* The one hook through which every engine step and pipeline stage can be watched. */
#ifndef DP_TRACE_H
#define DP_TRACE_H

#include <stddef.h>

typedef enum { DP_BEGIN, DP_END } dp_moment;

typedef struct {
    dp_moment moment;
    const char *name;         /* a stage's name, or a step's PyTorch module */
    const struct dp_job *job; /* a step's tensors and the tiles in hand; NULL for a stage */
    const void *result;       /* at a stage's end, the bytes that it made, if any */
    size_t result_size;
} dp_event;

/* Called on the caller's thread, while nothing else runs. Steps nest inside stages. */
typedef struct {
    void (*observe)(void *user, const dp_event *event);
    void *user;
} dp_trace;

static inline void dp_trace_emit(const dp_trace *trace, dp_event event)
{
    if (trace && trace->observe)
        trace->observe(trace->user, &event);
}

static inline void dp_stage_begin(const dp_trace *trace, const char *name)
{
    dp_event event = {DP_BEGIN, name, NULL, NULL, 0};
    dp_trace_emit(trace, event);
}

static inline void dp_stage_end(const dp_trace *trace, const char *name, const void *result,
                                size_t size)
{
    dp_event event = {DP_END, name, NULL, result, size};
    dp_trace_emit(trace, event);
}

#endif
