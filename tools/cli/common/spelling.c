#include "tools/cli/common/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "engine/base/numbers.h"
#include "tools/cli/cli.h"

enum { LONGEST_WORD = 24, LETTERS_PER_EDIT = 3, SHORTEST_STEM = 3 };

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static int count_edits(const char *a, int a_length, const char *b, int b_length)
{
    int edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int k = 0; k <= b_length; k++) {
            int least = i + k;
            if (i && k)
                least = dp_min(edits[i - 1][k - 1] + !alike(a[i - 1], b[k - 1]),
                               dp_min(edits[i - 1][k], edits[i][k - 1]) + 1);
            if (i > 1 && k > 1 && alike(a[i - 1], b[k - 2]) && alike(a[i - 2], b[k - 1]))
                least = dp_min(least, edits[i - 2][k - 2] + 1);
            edits[i][k] = least;
        }
    return edits[a_length][b_length];
}

void cli_guess_offer(cli_guess *guess, const char *name)
{
    int typed_length = (int)strnlen(guess->typed, LONGEST_WORD);
    int length = (int)strnlen(name, LONGEST_WORD), stem = dp_min(typed_length, length);
    int edits = count_edits(guess->typed, typed_length, name, length);
    bool near = edits <= dp_max(typed_length, length) / LETTERS_PER_EDIT ||
                (stem >= SHORTEST_STEM && strncasecmp(guess->typed, name, stem) == 0);
    if (near && (!guess->meant || edits < guess->edits))
        *guess = (cli_guess){guess->typed, name, edits};
}

bool cli_check_species(const char *typed, const char *(*name_at)(int index))
{
    cli_guess guess = {.typed = typed};
    char list[128] = "";
    for (int i = 0; name_at(i); i++) {
        cli_guess_offer(&guess, name_at(i));
        size_t used = strlen(list);
        const char *joint = name_at(i + 1) ? ", " : " or ";
        snprintf(list + used, sizeof list - used, "%s%s", i ? joint : "", name_at(i));
    }
    if (guess.meant && !guess.edits)
        return true;
    cli_guess_offer(&guess, "lobster");
    if (!guess.meant)
        cli_refuse("'%s' is not a species; name %s first", typed, list);
    else if (strcmp(guess.meant, "lobster") == 0)
        cli_refuse("lobsters are watched, not measured; did you mean `decapod watch lobster`?");
    else
        cli_refuse("'%s' is not a species; did you mean %s?", typed, guess.meant);
    return false;
}
