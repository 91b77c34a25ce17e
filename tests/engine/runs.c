#include "tests/engine/runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/hash.h"
#include "engine/exchange.h"

dp_context *case_start(const test_case *test, dp_context_options options)
{
    dp_context *context;
    dp_error err;
    if (dp_context_create(&test->graph, &options, &context, &err) != DP_OK) {
        fprintf(stderr, "%s\n", err.message);
        abort();
    }
    memset(dp_context_plan(context)->arena, 0xff, dp_context_plan(context)->arena_bytes);
    for (int i = 0; i < test->graph.input_count; i++)
        dp_context_put(context, i, test->values[test->graph.inputs[i].node]);
    dp_context_start(context);
    return context;
}

uint64_t case_fingerprint(const test_case *test, dp_context_options options)
{
    dp_context *context = case_start(test, options);
    dp_context_complete(context);
    uint64_t hash = 0;
    for (int i = 0; i < test->graph.output_count; i++) {
        size_t size = dp_elements(dp_context_output(context, i)) * sizeof(float);
        float *values = malloc(size);
        dp_context_get(context, i, values);
        hash = dp_hash(values, size, hash);
        free(values);
    }
    dp_context_free(context);
    return hash;
}
