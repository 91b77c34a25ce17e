/* The options of every verb that runs a network. */
#ifndef DP_CLI_RUNNING_H
#define DP_CLI_RUNNING_H

#include "nets/decapod.h"
#include "tools/cli/cli.h"

/* clang-format off */
#define RUNNING_OPTIONS {"threads", required_argument, NULL, 'T'}, {"isa", required_argument, NULL, 'I'}
/* clang-format on */
#define RUNNING_HELP                                                                               \
    "  --threads N        default: the fast cores that the process may use\n"                      \
    "  --isa NAME         portable, avx2, avx512 or neon; or with faster int8: avxvnni,\n"         \
    "                     avx512vnni or neondot; default: the best here\n"

/* Takes one of those options; false, after a message, for a bad value or any other option. */
bool cli_running_option(int option, dp_runner_options *out);

/* The caller frees both, even after a failure. */
dp_status cli_open_runner(const char *path, const dp_runner_options *options, dp_model **model,
                          dp_runner **runner, dp_error *err);

/* One .npy file for each of the model's inputs. The caller frees all, even after a failure. */
typedef struct {
    dp_array items[64];
    int count;
} cli_arrays;
dp_status cli_load_inputs(char **paths, int count, dp_runner *runner, cli_arrays *out,
                          dp_error *err);
void cli_arrays_free(cli_arrays *arrays);

#endif
