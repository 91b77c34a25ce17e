/* What `fit` and `predict` tell the user. */
#ifndef DP_CLI_FIT_REPORT_H
#define DP_CLI_FIT_REPORT_H

#include "regress/fitting.h"

/* Prints the library's notes to standard error. */
extern const dp_listener cli_fit_listener;

/* A table of errors whose first column is `width` wide. */
void cli_agreement_header(FILE *to, int width);
void cli_agreement_row(FILE *to, int width, const char *label, const dp_agreement *agreement);

/* The whole page of --report. The caller checks the stream. */
dp_status cli_fit_page(const dp_fitting_request *request, const dp_fitting *fitting,
                       const char *notes, FILE *to, dp_error *err);

#endif
