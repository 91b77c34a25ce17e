#include "tools/cli/common/running.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/numbers.h"

bool cli_running_option(int option, dp_runner_options *out)
{
    if (option == 'T')
        return cli_integer(1, 256, &out->threads);
    if (option != 'I')
        return false;
    for (out->isa = DP_PORTABLE; out->isa < DP_ISA_COUNT; out->isa++) {
        if (strcasecmp(optarg, dp_isa_name(out->isa)) != 0)
            continue;
        if (!dp_isa_available(out->isa))
            cli_refuse("this CPU does not run %s; its best is %s", optarg,
                       dp_isa_name(dp_isa_best()));
        return dp_isa_available(out->isa);
    }
    cli_refuse("--isa takes portable, avx2, avxvnni, avx512, avx512vnni, neon or neondot, not '%s'",
               optarg);
    return false;
}

dp_status cli_open_runner(const char *path, const dp_runner_options *options, dp_model **model,
                          dp_runner **runner, dp_error *err)
{
    *runner = NULL;
    DP_TRY(dp_model_open(path, model, err));
    dp_status status = dp_runner_create(*model, options, runner, err);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}

dp_status cli_load_inputs(char **paths, int count, dp_runner *runner, cli_arrays *out,
                          dp_error *err)
{
    if (count > DP_COUNT(out->items))
        return dp_fail(err, DP_BAD_ARGUMENT, "no model takes %d inputs", count);
    for (out->count = 0; out->count < count; out->count++)
        DP_TRY(dp_array_load_npy(paths[out->count], &out->items[out->count], err));
    dp_status status = dp_runner_accept(runner, out->items, count, err);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", paths[0]);
}

void cli_arrays_free(cli_arrays *arrays)
{
    for (int i = 0; i < arrays->count; i++)
        free(arrays->items[i].values);
    arrays->count = 0;
}
