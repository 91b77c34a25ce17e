/* `decapod fit`: from a table with true values to a fit file, and its error on new animals. */
#include <stdlib.h>
#include <string.h>

#include "engine/base/numbers.h"
#include "regress/text.h"
#include "tools/cli/cli.h"
#include "tools/cli/common/output.h"
#include "tools/cli/fit/report.h"
#include "tools/cli/report/option.h"

static const char HELP[] =
    "usage: decapod fit TABLE --target A[,B] [OPTION]... -o FIT.json\n"
    "Fits weight, or any other true value, to measurements, and says how well it does on\n"
    "animals that it has not seen. TABLE is CSV, from `decapod measure` or a spreadsheet.\n\n"
    "  --target A[,B]    the columns to estimate; `all` for every size that is in the sheet too\n"
    "  --truth TABLE     your sheet of true values, joined on `image` (and `id`) or `animal`\n"
    "  --features A,B    the columns to choose from (default: sizes and shapes, or all numbers)\n"
    "  --by COLUMN       a model for each value, beside the pooled one (default: pose; or none)\n"
    "  --group COLUMN    rows of one animal, which stay in one fold (default: animal)\n"
    "  --method METHOD   auto (default), linear, power, knn, svr or linear-svr\n"
    "  --held-out FILE   write each row's fold and held-out estimate as CSV\n"
    "  --report FILE     one HTML page of plots and errors, to read, print or mail\n"
    "  --threads N       default: all cores; the fit is the same for any number\n"
    "  -o FIT.json       the fit, for `decapod measure --fit` and `decapod predict`\n\n"
    "examples:\n"
    "  decapod fit sizes.csv --truth weights.csv --target weight_g -o weight.json\n"
    "  decapod fit catch.csv --target weight --features length --method power -o law.json\n";

typedef struct {
    dp_fitting_request request;
    const char *output, *held_out, *report;
} fit_options;

static bool read_options(int argc, char **argv, fit_options *out)
{
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'},
        {"truth", required_argument, NULL, 'T'},
        {"features", required_argument, NULL, 'f'},
        {"by", required_argument, NULL, 'b'},
        {"group", required_argument, NULL, 'g'},
        {"method", required_argument, NULL, 'm'},
        {"held-out", required_argument, NULL, 'H'},
        {"threads", required_argument, NULL, 'j'},
        {"output", required_argument, NULL, 'o'},
        REPORT_OPTION,
        {0},
    };
    dp_fitting_request *request = &out->request;
    const char **const texts['z'] = {
        ['t'] = &request->targets, ['T'] = &request->truth, ['f'] = &request->features,
        ['b'] = &request->by,      ['g'] = &request->group, ['m'] = &request->method,
        ['H'] = &out->held_out,    ['o'] = &out->output,
    };
    for (int option; (option = cli_next_option(argc, argv, options)) != -1;) {
        if (option == OPTION_REPORT && cli_report_path(&out->report))
            continue;
        if (option == '?' || option == OPTION_REPORT ||
            (option == 'j' && !cli_integer(1, 1024, &request->threads)))
            return false;
        if (texts[option] && *texts[option]) {
            cli_refuse("'%s' would override '%s'; give each option once", optarg, *texts[option]);
            return false;
        }
        if (texts[option])
            *texts[option] = optarg;
    }
    request->table = argv[optind];
    if (optind + 1 == argc && request->targets && out->output)
        return true;
    cli_refuse("fit needs one TABLE, --target and -o FIT.json; see `decapod fit --help`");
    return false;
}

static void print_scores(FILE *to, const dp_fitting_score *scores, int count, bool by_target)
{
    const char *title = by_target ? "all targets" : scores->target;
    int width = 0;
    for (int i = 0; i < count; i++)
        width = dp_max(width, (int)strlen(by_target ? scores[i].target : scores[i].label));
    fprintf(to, "%s: models\n", title);
    for (int i = 0; i < count; i++)
        fprintf(to, "  %-*s  %s\n", width, by_target ? scores[i].target : scores[i].label,
                *scores[i].model ? scores[i].model : "each animal by the model that it gets");
    fprintf(to, "\n%s: error on held-out animals\n", title);
    cli_agreement_header(to, width);
    for (int i = 0; i < count; i++)
        cli_agreement_row(to, width, by_target ? scores[i].target : scores[i].label,
                          &scores[i].error);
}

/* Many targets with a model each share one table. */
static void print_summary(FILE *to, const dp_fitting *fitting)
{
    int count;
    const dp_fitting_score *scores = dp_fitting_scores(fitting, &count);
    bool by_target = count > 2 && count == dp_fit_target_count(dp_fitting_fit(fitting));
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && (by_target || scores[end].target == scores[first].target))
            end++;
        fputs(first ? "\n" : "", to);
        print_scores(to, scores + first, end - first, by_target);
    }
}

static dp_status open_output(const char *path, const dp_fitting_request *request, cli_output *out,
                             dp_error *err)
{
    DP_TRY(cli_output_spare(path, request->table, err));
    DP_TRY(cli_output_spare(path, request->truth, err));
    return cli_output_open(path, out, err);
}

typedef struct {
    cli_output fit, held_out, report;
    dp_fitting *fitting;
    char notes[1 << 15]; /* a line each, for the report */
} fit_job;

static void keep_note(void *context, const char *sentence)
{
    fit_job *job = context;
    cli_fit_listener.note(NULL, sentence);
    dp_append(job->notes, sizeof job->notes, "\n", sentence);
}

static dp_status make_fit(const fit_options *options, fit_job *job, dp_error *err)
{
    DP_TRY(open_output(options->output, &options->request, &job->fit, err));
    if (options->held_out)
        DP_TRY(open_output(options->held_out, &options->request, &job->held_out, err));
    if (options->report)
        DP_TRY(open_output(options->report, &options->request, &job->report, err));
    FILE *summary = job->fit.stream == stdout || job->held_out.stream == stdout ? stderr : stdout;
    DP_TRY(dp_fitting_run(&options->request, &job->fitting, err));
    dp_status status = dp_fit_write(dp_fitting_fit(job->fitting), job->fit.stream, err);
    if (status != DP_OK)
        return dp_fail_in(err, status, "%s", options->request.table);
    if (options->held_out) {
        dp_fitting_write_held_out(job->fitting, job->held_out.stream);
        DP_TRY(cli_output_commit(&job->held_out, err));
    }
    if (options->report) {
        status = cli_fit_page(&options->request, job->fitting, job->notes, job->report.stream, err);
        DP_TRY(cli_output_finish(&job->report, status, err));
    }
    DP_TRY(cli_output_commit(&job->fit, err));
    print_summary(summary, job->fitting);
    return DP_OK;
}

static int run(int argc, char **argv)
{
    fit_job job = {0};
    fit_options options = {.request.listener = {keep_note, &job}};
    if (!read_options(argc, argv, &options))
        return EXIT_UNUSABLE;
    dp_error err;
    dp_status status = make_fit(&options, &job, &err);
    cli_output_discard(&job.fit);
    cli_output_discard(&job.held_out);
    cli_output_discard(&job.report);
    dp_fitting_free(job.fitting);
    return status == DP_OK ? EXIT_SUCCESS : cli_refuse("%s", err.message);
}

const cli_verb cli_fit = {"fit", "fit weight to measurements, and report its error", HELP, run};
