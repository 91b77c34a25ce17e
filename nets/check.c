/* The same-bits promise, tried on this machine. */
#include "engine/base/hash.h"
#include "nets/tensors.h"

static dp_status hash_of_run(const dp_model *model, dp_runner_options options, uint64_t *hash,
                             dp_error *err)
{
    dp_runner *runner;
    DP_TRY(dp_runner_create(model, &options, &runner, err));
    dp_array inputs[DP_MAX_PORTS] = {{0}}, outputs[DP_MAX_PORTS] = {{0}};
    dp_status status = dp_noise_inputs(runner, inputs, err);
    if (status == DP_OK)
        status = dp_blank_outputs(runner, outputs, err);
    if (status == DP_OK)
        status = dp_run(runner, inputs, model->info.input_count, outputs, err);
    *hash = 0;
    for (int i = 0; i < model->info.output_count && status == DP_OK; i++)
        *hash = dp_hash(outputs[i].values, dp_array_count(&outputs[i]) * sizeof(float), *hash);
    dp_tensors_free(inputs);
    dp_tensors_free(outputs);
    dp_runner_free(runner);
    return status;
}

dp_status dp_model_check(const dp_model *model, int threads, bool *same, dp_error *err)
{
    uint64_t expected, found;
    DP_TRY(hash_of_run(model, (dp_runner_options){.threads = 1}, &expected, err));
    *same = true;
    for (dp_isa isa = DP_PORTABLE; isa < DP_ISA_COUNT; isa++) {
        if (!dp_isa_available(isa))
            continue;
        DP_TRY(hash_of_run(model, (dp_runner_options){threads, .isa = isa}, &found, err));
        *same &= found == expected;
    }
    return DP_OK;
}
