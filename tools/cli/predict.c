/* `decapod predict`: a table again, with a fit's estimates. */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/cli.h"
#include "tools/cli/common/output.h"
#include "tools/cli/fit/report.h"

static const char HELP[] =
    "usage: decapod predict FIT.json TABLE [OPTION]...\n"
    "Writes TABLE again with TARGET_fit and its 90% interval, TARGET_low to TARGET_high.\n"
    "A doubtful estimate makes the row `check`. Where true values are known, reports the error.\n\n"
    "  --truth TABLE      your sheet of true values, joined on `image` (and `id`)\n"
    "  -o, --output FILE  CSV; default: standard output\n\n"
    "  decapod predict weight.json sizes.csv -o weighed.csv\n"
    "  decapod predict weight.json week2.csv --truth week2-weights.csv -o weighed.csv\n";

typedef struct {
    const char *fit_path, *table, *truth, *output_path;
    dp_fit *fit;
    dp_agreement *agreements;
    cli_output output;
} predict_job;

static void print_agreements(const predict_job *job)
{
    for (int i = 0; i < dp_fit_target_count(job->fit); i++) {
        if (!job->agreements[i].count)
            continue;
        fprintf(stderr, "%s: error against the true values, `check` rows included\n",
                dp_fit_target(job->fit, i));
        cli_agreement_header(stderr, (int)strlen("all"));
        cli_agreement_row(stderr, 0, "all", &job->agreements[i]);
    }
}

static dp_status predict(predict_job *job, dp_error *err)
{
    if (cli_has_extension(job->output_path, ".jsonl"))
        return dp_fail(err, DP_BAD_ARGUMENT, "%s: predict writes CSV only", job->output_path);
    DP_TRY(cli_output_spare(job->output_path, job->fit_path, err));
    DP_TRY(cli_output_spare(job->output_path, job->table, err));
    DP_TRY(cli_output_spare(job->output_path, job->truth, err));
    DP_TRY(dp_fit_open(job->fit_path, &job->fit, err));
    job->agreements = calloc(dp_fit_target_count(job->fit), sizeof *job->agreements);
    if (!job->agreements)
        return dp_out_of_memory(err);
    DP_TRY(cli_output_open(job->output_path, &job->output, err));
    DP_TRY(dp_fit_predict(job->fit, job->table, job->truth, &cli_fit_listener, job->output.stream,
                          job->agreements, err));
    DP_TRY(cli_output_commit(&job->output, err));
    print_agreements(job);
    return DP_OK;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"truth", required_argument, NULL, 'T'},
        {"output", required_argument, NULL, 'o'},
        {0},
    };
    predict_job job = {0};
    for (int option; (option = cli_next_option(argc, argv, options)) != -1;) {
        if (option == '?')
            return EXIT_UNUSABLE;
        *(option == 'T' ? &job.truth : &job.output_path) = optarg;
    }
    if (optind + 2 != argc)
        return cli_refuse("predict needs FIT.json and TABLE; see `decapod predict --help`");
    job.fit_path = argv[optind];
    job.table = argv[optind + 1];
    dp_error err;
    dp_status status = predict(&job, &err);
    cli_output_discard(&job.output);
    free(job.agreements);
    dp_fit_free(job.fit);
    return status == DP_OK ? EXIT_SUCCESS : cli_refuse("%s", err.message);
}

const cli_verb cli_predict = {"predict", "add a fit's estimates to a table", HELP, run};
