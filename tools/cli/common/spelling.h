/* What a mistyped verb, option or species was probably meant to be. */
#ifndef DP_CLI_SPELLING_H
#define DP_CLI_SPELLING_H

#include <stdbool.h>

typedef struct {
    const char *typed;
    const char *meant; /* the first of the nearest names offered; NULL while none is near */
    int edits;
} cli_guess;

/* Letter case is free, and a swap of neighbours is one edit. */
void cli_guess_offer(cli_guess *guess, const char *name);

/* False, with a message, unless it is one of the names, which end with NULL. */
bool cli_check_species(const char *typed, const char *(*name_at)(int index));

#endif
