/* decapod info: what this build can do on this CPU, and what a model holds. */
#include <stdlib.h>

#include "tools/cli/common/json_lines.h"
#include "tools/cli/common/running.h"

enum { KEY_WIDTH = 16 };

static const char HELP[] =
    "usage: decapod info [MODEL] [--check] [--json] [OPTION]...\n"
    "Describes this build and CPU and, after checking the whole file, a model.\n\n"
    "  --check            run the model's self-check with each instruction set here, or with "
    "--isa;\n"
    "                     exit 1 unless it gives what it gave when it was converted\n"
    "  --json             one JSON object\n" RUNNING_HELP "\n"
    "  decapod info\n"
    "  decapod info crayfish.safetensors --check\n";

static json_t *describe_build(const dp_runner_options *options)
{
    dp_threads threads = dp_threads_for(options->threads);
    json_t *available = json_array();
    for (dp_isa isa = DP_PORTABLE; isa < DP_ISA_COUNT; isa++)
        if (dp_isa_available(isa))
            json_array_append_new(available, json_string(dp_isa_name(isa)));
    return json_pack("{s:s, s:i, s:i, s:s, s:o, s:i, s:s}", "version", DP_VERSION, "arithmetic",
                     DP_ARITHMETIC_VERSION, "model_format", DP_MODEL_FORMAT, "isa",
                     dp_isa_name(dp_isa_best()), "available_isas", available, "threads",
                     threads.count, "cores", threads.cores);
}

static json_t *shapes(const dp_runner *runner, int count,
                      dp_array (*shape_of)(const dp_runner *, int))
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        dp_array shape = shape_of(runner, i);
        json_t *dims = json_array();
        for (int k = 0; k < shape.rank; k++)
            json_array_append_new(dims, json_integer(shape.dims[k]));
        json_array_append_new(list, dims);
    }
    return list;
}

static json_t *names(const char *const *texts, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_string(texts[i]));
    return list;
}

static json_t *describe_model(const dp_model *model, const dp_runner *runner)
{
    const dp_model_info *info = dp_model_describe(model);
    dp_workload load = dp_runner_workload(runner);
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:i, s:I, s:f, s:f, s:o}", "hash",
                     info->hash, "role", info->role_name, "note", cli_json_text(info->note),
                     "classes", names(info->class_names, info->class_count), "keypoints",
                     names(info->keypoint_names, info->keypoint_count), "inputs",
                     shapes(runner, info->input_count, dp_runner_input), "size_step",
                     info->size_step ? json_integer(info->size_step) : json_null(), "outputs",
                     shapes(runner, info->output_count, dp_runner_output), "nodes",
                     info->node_count, "weights", (json_int_t)load.weights, "gflop",
                     load.flops / 1e9, "arena_mb", (double)load.arena_bytes / 1e6, "int8",
                     *info->int8_report ? cli_json_text(info->int8_report) : json_null());
}

/* Further lines are indented to the first. */
static void print_text(const char *text)
{
    for (; *text; text++)
        printf("%c%*s", *text, *text == '\n' ? KEY_WIDTH : 0, "");
}

static void print_value(const json_t *value, const char *separator)
{
    size_t i;
    json_t *item;
    if (json_is_string(value))
        print_text(json_string_value(value));
    else if (json_is_number(value))
        printf(json_is_integer(value) ? "%.0f" : "%.4g", json_number_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "yes" : "NO", stdout);
    json_array_foreach (value, i, item) {
        fputs(i ? separator : "", stdout);
        print_value(item, "x");
    }
}

static void print_facts(json_t *facts)
{
    const char *key;
    json_t *value;
    json_object_foreach (facts, key, value) {
        if (json_is_null(value) || (json_is_array(value) && !json_array_size(value)))
            continue;
        printf("%-*s", KEY_WIDTH, key);
        print_value(value, ", ");
        putchar('\n');
    }
    json_decref(facts);
}

static dp_status add_check(const dp_model *model, const dp_runner_options *options, json_t *facts,
                           dp_error *err)
{
    dp_check_report report;
    DP_TRY(dp_model_check(model, options, &report, err));
    json_object_update_new(facts, json_pack("{s:b, s:b, s:s}", "same_bits", report.same_bits,
                                            "passed", report.passed, "self_check", report.summary));
    return DP_OK;
}

static dp_status add_model(const char *path, const dp_runner_options *options, bool check,
                           json_t *facts, dp_error *err)
{
    dp_model *model;
    dp_runner *runner;
    dp_status status = cli_open_runner(path, options, &model, &runner, err);
    if (status == DP_OK)
        json_object_update_new(facts, describe_model(model, runner));
    if (status == DP_OK && check && (status = add_check(model, options, facts, err)) != DP_OK)
        dp_error_prefix(err, "%s", path);
    dp_runner_free(runner);
    dp_model_free(model);
    return status;
}

static int run(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"check", no_argument, NULL, 'c'}, {"json", no_argument, NULL, 'j'}, RUNNING_OPTIONS, {0}};
    bool check = false, json = false;
    dp_runner_options options = {0};
    for (int option; (option = cli_next_option(argc, argv, OPTIONS)) != -1;) {
        check |= option == 'c';
        json |= option == 'j';
        if (option != 'c' && option != 'j' && !cli_running_option(option, &options))
            return EXIT_UNUSABLE;
    }
    if (argc - optind > 1 || (check && optind == argc))
        return cli_refuse("name one model; see `decapod info --help`");

    dp_error err;
    json_t *facts = describe_build(&options);
    if (optind < argc && add_model(argv[optind], &options, check, facts, &err) != DP_OK) {
        json_decref(facts);
        return cli_refuse("%s", err.message);
    }
    bool differs = json_is_false(json_object_get(facts, "passed"));
    if (json)
        cli_json_line(facts, stdout);
    else
        print_facts(facts);
    return differs ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}

const cli_verb cli_info = {"info", "describe this build, this CPU and a model", HELP, run};
