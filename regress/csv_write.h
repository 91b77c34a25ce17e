/* Writing the cells of a CSV table. The caller writes the separators and checks the stream. */
#ifndef DP_CSV_WRITE_H
#define DP_CSV_WRITE_H

#include <stdbool.h>
#include <stdio.h>

/* One RFC 4180 cell, quoted only if needed. Text that a spreadsheet would run as a formula gets
 * an apostrophe in front, which our reader takes off again. */
void dp_csv_write_text(FILE *to, const char *text);

/* Whether `text` gets that apostrophe. */
bool dp_csv_needs_guard(const char *text);

/* Seven significant digits; an empty cell for a value that is not finite. */
void dp_csv_write_number(FILE *to, double value);

/* The value as it reads back from its cell. A fit applied to this gives the very estimate that
 * it gives later on the written table. */
double dp_csv_rounded(double value);

#endif
