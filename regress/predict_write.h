/* Writing a table again, as plain CSV, with a fit's columns. */
#ifndef DP_PREDICT_WRITE_H
#define DP_PREDICT_WRITE_H

#include "regress/sheets.h"

bool dp_any_doubt(const dp_estimate *estimates, int count);

/* `estimates` holds one for each target, row after row. */
void dp_write_predictions(const dp_fit *fit, const dp_sheets *sheets, const dp_estimate *estimates,
                          FILE *to);

#endif
