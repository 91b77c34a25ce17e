#include "nets/tensors.h"

#include <stdlib.h>

#include "engine/base/random.h"

static dp_status give_room(dp_array *array, dp_array shape, dp_error *err)
{
    *array = shape;
    array->values = malloc(dp_array_count(array) * sizeof *array->values);
    return array->values ? DP_OK : dp_out_of_memory(err);
}

dp_status dp_noise_inputs(const dp_runner *runner, dp_array *inputs, dp_error *err)
{
    dp_random random = {1};
    for (int i = 0; i < runner->model->info.input_count; i++) {
        DP_TRY(give_room(&inputs[i], dp_runner_input(runner, i), err));
        for (size_t k = 0, count = dp_array_count(&inputs[i]); k < count; k++)
            inputs[i].values[k] = (float)dp_random_real(&random, 0, 1);
    }
    return DP_OK;
}

dp_status dp_blank_outputs(const dp_runner *runner, dp_array *outputs, dp_error *err)
{
    for (int i = 0; i < runner->model->info.output_count; i++)
        DP_TRY(give_room(&outputs[i], dp_runner_output(runner, i), err));
    return DP_OK;
}

void dp_tensors_free(dp_array *arrays)
{
    for (int i = 0; i < DP_MAX_PORTS; i++)
        free(arrays[i].values);
}
