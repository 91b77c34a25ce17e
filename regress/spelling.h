/* Numbers as people and spreadsheets spell them. */
#ifndef DP_SPELLING_H
#define DP_SPELLING_H

#include <stdbool.h>

typedef struct {
    bool is_number;
    bool ambiguous; /* as in 1,234: the mark may set off thousands instead */
    char mark;      /* the decimal mark, or 0 */
    char thousands; /* the first byte of what plainly sets off thousands, or 0 */
    char plain[64]; /* as C spells it, taking `mark` for a decimal mark */
} dp_spelling;

/* Knows either decimal mark, and thousands set off by the other, a space or an apostrophe. */
dp_spelling dp_spell(const char *text);

/* Whether the cell is empty or says that there is no value, as NA and - do. */
bool dp_is_blank(const char *text);

#endif
