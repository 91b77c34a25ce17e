/* Reading a verb's options. */
#include "tools/cli/cli.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/common/output.h"
#include "tools/cli/common/spelling.h"

static const char *current_option = "";

int cli_refuse(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("decapod: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return EXIT_UNUSABLE;
}

/* Bash completion and the tests of the manual read this, so neither has a list of its own. */
static _Noreturn void list_options(const struct option *options)
{
    for (const struct option *option = options; option->name; option++)
        printf("--%s%s\n", option->name, option->has_arg ? "=" : "");
    exit(EXIT_SUCCESS);
}

static const struct option *named(const struct option *options, const char *name, size_t length)
{
    for (; options->name; options++)
        if (strlen(options->name) == length && strncmp(options->name, name, length) == 0)
            return options;
    return NULL;
}

static int refuse_word(const char *verb, const char *word, const struct option *options)
{
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    cli_guess guess = {.typed = typed + strspn(typed, "-")};
    const char *longer[2] = {NULL, NULL};
    for (const struct option *option = options; option->name; option++) {
        cli_guess_offer(&guess, option->name);
        if (strncmp(option->name, guess.typed, strlen(guess.typed)) == 0)
            longer[longer[0] != NULL] = option->name;
    }
    cli_guess_offer(&guess, "help");
    bool is_long = guess.typed == typed + 2;
    if (is_long && named(options, guess.typed, strlen(guess.typed)))
        cli_refuse("%s takes no value; see `decapod %s --help`", typed, verb);
    else if (is_long && longer[1])
        cli_refuse("%s could be --%s or --%s; write it in full", typed, longer[0], longer[1]);
    else if (guess.meant)
        cli_refuse("%s is not an option of %s; did you mean --%s?", typed, verb, guess.meant);
    else
        cli_refuse("%s is not an option of %s; see `decapod %s --help`", typed, verb, verb);
    return '?';
}

static bool is_workbook(const char *path)
{
    return cli_has_extension(path, ".xlsx") || cli_has_extension(path, ".xls") ||
           cli_has_extension(path, ".ods");
}

/* The word that getopt will read next, once it has stepped over the operands. */
static const char *next_word(int argc, char **argv)
{
    for (int i = optind; i < argc; i++)
        if (argv[i][0] == '-' && argv[i][1])
            return argv[i];
    return "";
}

int cli_next_option(int argc, char **argv, const struct option *options)
{
    const char *word = next_word(argc, argv), *letters = ":";
    if (strcmp(word, CLI_LIST_OPTIONS) == 0)
        list_options(options);
    /* getopt would take -overlay for -o verlay. */
    if (*word && named(options, word + 1, strcspn(word + 1, "=")))
        return refuse_word(argv[0], word, options);
    for (const struct option *option = options; option->name; option++)
        if (option->val == 'o')
            letters = ":o:";
    int index = 0;
    int found = getopt_long(argc, argv, letters, options, &index);
    current_option = options[index].name;
    if (found == '?')
        return refuse_word(argv[0], word, options);
    if (found == 'o' && is_workbook(optarg)) {
        cli_refuse("%s: decapod writes no workbooks; name a .csv, which spreadsheets open", optarg);
        return '?';
    }
    bool took_an_option = found != -1 && optarg == argv[optind - 1] && !strncmp(optarg, "--", 2);
    if (found != ':' && !took_an_option)
        return found;
    cli_refuse("%s needs a value; see `decapod %s --help`", word, argv[0]);
    return '?';
}

static bool read_value(double low, double high, bool whole, double *out)
{
    char *end;
    *out = strtod(optarg, &end);
    if (end != optarg && !*end && *out >= low && *out <= high && (!whole || *out == floor(*out)))
        return true;
    cli_refuse("--%s takes a %snumber from %.10g to %.10g, not '%s'", current_option,
               whole ? "whole " : "", low, high, optarg);
    return false;
}

bool cli_integer(int low, int high, int *out)
{
    double value;
    if (!read_value(low, high, true, &value))
        return false;
    *out = (int)value;
    return true;
}

bool cli_number(double low, double high, double *out)
{
    return read_value(low, high, false, out);
}

int cli_numbers(int least, int most, const char *example, double *out)
{
    char *next = optarg;
    for (int count = 1; count <= most; count++) {
        const char *start = next;
        out[count - 1] = strtod(start, &next);
        if (next == start || !isfinite(out[count - 1]))
            break;
        if (!*next && count >= least)
            return count;
        if (*next++ != ',')
            break;
    }
    cli_refuse("--%s takes numbers as in %s, not '%s'", current_option, example, optarg);
    return 0;
}

bool cli_add_path(const char **paths, int *count, int most, const char *option)
{
    if (*count == most)
        return !cli_refuse("%s may be given up to %d times", option, most);
    paths[(*count)++] = optarg;
    return true;
}
