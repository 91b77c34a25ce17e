/* The `decapod` program: finds the verb and hands over. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/numbers.h"
#include "nets/decapod.h"
#include "tools/cli/cli.h"
#include "tools/cli/common/spelling.h"

static const cli_verb *const VERBS[] = {&cli_measure, &cli_watch,   &cli_calibrate,
                                        &cli_fit,     &cli_predict, &cli_run,
                                        &cli_bench,   &cli_audit,   &cli_info};

/* First words that belong after something else. */
static const struct {
    const char *word, *before;
} STRAYS[] = {
    {"crayfish", "decapod measure"},  {"crab", "decapod measure"},
    {"shrimp", "decapod measure"},    {"morph", "decapod measure"},
    {"lobster", "decapod watch"},     {"train", "python -m decapod"},
    {"convert", "python -m decapod"}, {"eval", "python -m decapod"},
    {"--version", "decapod"},         {"--help", "decapod"},
};

static void print_usage(FILE *to)
{
    fputs("usage: decapod VERB [OPTION]...\n"
          "Weighs and measures crayfish, crabs, shrimp and lobsters from photos.\n\n",
          to);
    for (int i = 0; i < DP_COUNT(VERBS); i++)
        fprintf(to, "  %-11s%s\n", VERBS[i]->name, VERBS[i]->summary);
    fputs("\nFrom photos on a plain tray, and a sheet of some of their weights, to grams:\n"
          "  decapod measure crayfish weighed --threshold --scale 0.25 -o sizes.csv\n"
          "  decapod fit sizes.csv --truth weights.csv --target weight_g -o weight.json\n"
          "  decapod measure crayfish today --threshold --scale 0.25 --fit weight.json\n\n"
          "`decapod VERB --help` shows a verb's options and examples, and --version the version.\n"
          "Exit 0: all was read; 1: some input failed, or a check found a difference; 2: wrong\n"
          "usage, or an unusable model, fit, table or output.\n",
          to);
}

static bool has_word(int argc, char **argv, const char *word)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], word) == 0)
            return true;
    return false;
}

static const cli_verb *verb_named(const char *name)
{
    for (int i = 0; i < DP_COUNT(VERBS); i++)
        if (strcmp(name, VERBS[i]->name) == 0)
            return VERBS[i];
    return NULL;
}

static int refuse_verb(const char *typed)
{
    cli_guess guess = {.typed = typed};
    const char *before = "decapod";
    for (int i = 0; i < DP_COUNT(VERBS); i++)
        cli_guess_offer(&guess, VERBS[i]->name);
    for (int i = 0; i < DP_COUNT(STRAYS); i++) {
        cli_guess_offer(&guess, STRAYS[i].word);
        before = guess.meant == STRAYS[i].word ? STRAYS[i].before : before;
    }
    if (!guess.meant)
        return cli_refuse("'%s' is not a verb; see `decapod --help`", typed);
    return cli_refuse("'%s' is not a verb; did you mean `%s %s`?", typed, before, guess.meant);
}

/* Without a topic, that of the whole program. */
static int help(const char *topic)
{
    const cli_verb *verb = topic ? verb_named(topic) : NULL;
    if (verb)
        fputs(verb->help, stdout);
    else if (!topic || *topic == '-')
        print_usage(stdout);
    else
        return refuse_verb(topic);
    return EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_UNUSABLE;
    }
    if (strcmp(argv[1], "help") == 0)
        return help(argv[2]);
    if (has_word(argc, argv, "--help") || has_word(argc, argv, "-h"))
        return help(argv[*argv[1] == '-' ? 2 : 1]);
    if (has_word(argc, argv, "--version")) {
        puts("decapod " DP_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], CLI_LIST_OPTIONS) == 0) {
        for (int i = 0; i < DP_COUNT(VERBS); i++)
            puts(VERBS[i]->name);
        return EXIT_SUCCESS;
    }
    const cli_verb *verb = verb_named(argv[1]);
    return verb ? verb->run(argc - 1, argv + 1) : refuse_verb(argv[1]);
}

int main(int argc, char **argv)
{
    /* A closed pipe or a file at its size limit then gives a message, as any failed write does. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int status = dispatch(argc, argv);
    if (status != EXIT_UNUSABLE && (fflush(stdout) != 0 || ferror(stdout)))
        return cli_refuse("cannot write to standard output");
    return status;
}
