#include "tools/cli/fit/report.h"

#include <math.h>

static void print_note(void *context, const char *sentence)
{
    (void)context;
    fprintf(stderr, "decapod: %s\n", sentence);
}

const dp_listener cli_fit_listener = {print_note, NULL};

void cli_agreement_header(FILE *to, int width)
{
    fprintf(to, "  %*s %6s %9s %9s %7s %7s %10s  95%% limits of agreement\n", width, "", "rows",
            "MAE", "RMSE", "R2", "MAPE %", "bias");
}

static void print_cell(FILE *to, int width, int decimals, double value)
{
    if (isnan(value))
        fprintf(to, " %*s", width, "-");
    else
        fprintf(to, " %*.*f", width, decimals, value);
}

void cli_agreement_row(FILE *to, int width, const char *label, const dp_agreement *agreement)
{
    fprintf(to, "  %-*s %6d %9.4g %9.4g", width, label, agreement->count, agreement->mae,
            agreement->rmse);
    print_cell(to, 7, 4, agreement->r2);
    print_cell(to, 7, 2, agreement->mape);
    fprintf(to, " %+10.3g", agreement->bias);
    if (!isnan(agreement->limit_low))
        fprintf(to, "  %+.4g to %+.4g", agreement->limit_low, agreement->limit_high);
    fputc('\n', to);
}
