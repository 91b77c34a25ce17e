/* FILE.resume: what became of each photo so far, for a run that goes on from an interrupted one.
 * It is JSON Lines: the format, version and settings, then ["KEY","CHECKSUM",OUTCOME] for each. */
#ifndef DP_CLI_JOURNAL_H
#define DP_CLI_JOURNAL_H

#include <jansson.h>
#include <stdint.h>

#include "tools/cli/common/output.h"

typedef struct {
    cli_output file; /* without a stream, all of the calls below do nothing */
    json_t *places;  /* for each key, where its outcome lies in the file, and its length */
    bool has_outcomes;
} cli_journal;

/* Opens the journal of the output `path`, unless that is no file. One with other settings is begun
 * anew or, with `resume`, refused by the name of one that differs. Close it even after a failure.
 */
dp_status cli_journal_open(cli_journal *journal, const char *path, json_t *settings, bool resume,
                           dp_error *err);

/* Removes the file if the batch is complete or nothing is in it. */
void cli_journal_close(cli_journal *journal, bool complete);

/* These two serve any thread, and give NULL if they cannot; that photo is then done again. The
 * caller frees what they give. */
json_t *cli_journal_recall(const cli_journal *journal, uint64_t key);
char *cli_journal_entry(const cli_journal *journal, uint64_t key, const json_t *outcome);

/* `entry` may be NULL. */
dp_status cli_journal_add(cli_journal *journal, const char *entry, dp_error *err);

/* Mix into a key a text, or a file's path, size and time of change. Either may be NULL. */
uint64_t cli_key_with_text(uint64_t key, const char *text);
uint64_t cli_key_with_file(uint64_t key, const char *path);

/* A setting that stands for those bytes. */
json_t *cli_setting_of(const void *bytes, size_t size);

#endif
