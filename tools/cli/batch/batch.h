/* What `measure` and `run` do alike with many photos: threads, shards, resuming and progress.
 *
 * A verb examines each photo, on any thread, and puts all that it will need of it in a JSON object:
 * the outcome. It then writes the outcomes in order, and cannot tell a fresh one from one that an
 * interrupted run has stored. So a resumed run gives the bytes of an unbroken one. */
#ifndef DP_CLI_BATCH_H
#define DP_CLI_BATCH_H

#include "tools/cli/batch/journal.h"
#include "tools/cli/batch/prelabels.h"
#include "tools/cli/batch/shard.h"
#include "tools/cli/common/camera.h"
#include "tools/cli/common/progress.h"

enum { OPTION_SHARD = 0x3000, OPTION_RESUME };
/* clang-format off */
#define BATCH_OPTIONS                                                                              \
    PRELABEL_OPTIONS, {"shard", required_argument, NULL, OPTION_SHARD},                            \
    {"resume", no_argument, NULL, OPTION_RESUME}
/* clang-format on */
#define BATCH_HELP                                                                                 \
    PRELABEL_HELP                                                                                  \
    "  --shard I/N        takes only part I of N, from 1, for one of several machines\n"           \
    "  --resume           goes on where an interrupted run with the same -o FILE stopped\n"

/* `index` is a photo's place in the whole list. */
typedef struct {
    /* NULL without memory. An outcome has the photo's "width" and "height" and may have "labels".
     * One with a "failure", or with a "mishap" that befell its overlay, is not stored. */
    json_t *(*examine)(void *verb, dp_worker worker, int index);
    dp_status (*write)(void *verb, int index, json_t *outcome, dp_error *err);

    /* Mixes into the key what else than the photo and the settings its outcome rests on. */
    uint64_t (*key)(const void *verb, int index, uint64_t key);

    /* These two may be NULL, or give NULL. */
    const char *(*overlay)(const void *verb, int index);
    const char *(*group)(const void *verb, int index); /* of photos that stay together */

    cli_frame_taker *take_frame; /* in place of the others, for "-" */
} cli_batch_steps;

typedef struct {
    const cli_batch_steps *steps;
    void *verb;
    const char *output_path;
    cli_prelabels labels;
    cli_shard shard;
    bool resume, latest;

    cli_photos photos;
    bool has_pipe;
    bool live; /* the pipe is the only input */
    int64_t dropped;
    int *chosen, count; /* the shard's photos */
    const char **paths;
    int first; /* of those that the threads have in hand */
    cli_journal journal;
    cli_progress bar;
    bool rows_on_screen;
} cli_batch;

/* Takes one of those options; false for any other or, after a message, for a bad value. */
bool cli_batch_option(int option, cli_batch *batch);

/* Lists the photos, which the verb may then thin out. */
dp_status cli_batch_list(cli_batch *batch, char **arguments, int count, dp_error *err);

/* Chooses the shard's photos and opens the labels. Protect all other inputs first. */
dp_status cli_batch_choose(cli_batch *batch, char **arguments, int count, dp_error *err);

/* Takes the settings: an object with all that outcomes depend on, under the names that users know.
 * Open the output only afterwards, so that a refusal leaves it alone. */
dp_status cli_batch_open_journal(cli_batch *batch, json_t *settings, dp_error *err);

dp_status cli_batch_run(cli_batch *batch, dp_worker worker, const cli_output *output,
                        dp_error *err);

/* Whether all the photos failed and an earlier result is there to keep. If so it says that no photo
 * could be `done`, and the output is not to be committed. */
bool cli_batch_keeps_earlier(const cli_output *output, int64_t seen, int64_t failed,
                             const char *done);

/* Call it before anything is printed to standard error. */
void cli_batch_hush(cli_batch *batch);

/* Ends the summary's first line with what is known of the shard and the interrupted run. */
void cli_batch_end_summary(const cli_batch *batch);

/* Call it even after a failure, when `complete` is false and the journal stays. */
void cli_batch_close(cli_batch *batch, bool complete);

/* A new outcome with the photo's size; and that size again, without pixels. */
json_t *cli_outcome_for(const dp_image *photo);
dp_image cli_outcome_photo(const json_t *outcome);

#endif
