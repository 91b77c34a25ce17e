/* Telling the caller what was left out or done differently. */
#ifndef DP_NOTES_H
#define DP_NOTES_H

#include "regress/fitting.h"
#include "regress/table.h"

void dp_note(const dp_listener *listener, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Things with one cause in common: all are counted, and as many named as there is room for. */
typedef struct {
    int count, named;
    char names[2000];
} dp_tally;

void dp_tally_add(dp_tally *tally, const char *name);

/* Names the row by its line, and by its photo if it has one. */
void dp_tally_row(dp_tally *tally, const dp_table *table, int row);

/* Notes "SUBJECT: 2 NOUNs CAUSE: a, b", unless the tally is empty. */
void dp_tally_note(const dp_tally *tally, const dp_listener *listener, const char *subject,
                   const char *noun, const char *cause);

#endif
