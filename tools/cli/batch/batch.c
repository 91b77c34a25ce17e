#include "tools/cli/batch/batch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/cli.h"
#include "tools/cli/common/inputs.h"

typedef struct {
    json_t *outcome;
    char *entry; /* for the journal */
    bool recalled;
} result;

bool cli_batch_option(int option, cli_batch *batch)
{
    if (option == OPTION_SHARD)
        return cli_shard_read(optarg, &batch->shard);
    if (option == OPTION_RESUME)
        return batch->resume = true;
    return cli_prelabels_option(option, &batch->labels);
}

dp_status cli_batch_list(cli_batch *batch, char **arguments, int count, dp_error *err)
{
    DP_TRY(cli_refuse_recordings(arguments, count, err));
    DP_TRY(cli_list_photos(arguments, count, &batch->photos, err));
    for (int i = 0; i < count; i++)
        batch->has_pipe |= cli_is_pipe(arguments[i]);
    if (batch->has_pipe && (batch->shard.count || batch->resume))
        return dp_fail(err, DP_BAD_ARGUMENT,
                       "--shard and --resume are for photos in files, not for `-`");
    DP_TRY(cli_protect_all(batch->photos.paths, batch->photos.count, err));
    DP_TRY(cli_check_unprotected(batch->output_path, err));
    if (batch->output_path && cli_is_photo(batch->output_path)) /* as after `-o *.jpg` */
        return dp_fail(err, DP_BAD_ARGUMENT, "%s: rows are not written under a photo's name",
                       batch->output_path);
    batch->live = batch->has_pipe && batch->photos.count == 1;
    if (batch->latest && !batch->has_pipe)
        return dp_fail(err, DP_BAD_ARGUMENT, "--latest is for a camera, which `-` reads");
    return DP_OK;
}

/* Photos come in the order of the arguments, so the search goes on from the last one's. */
static const char *name_within(const char *path, char **arguments, int count, int *last)
{
    for (int i = *last; i < count; i++) {
        size_t length = strlen(arguments[i]);
        const char *rest = strncmp(path, arguments[i], length) == 0 ? path + length : NULL;
        if (!rest || (*rest && *rest != '/' && (!length || rest[-1] != '/')))
            continue;
        *last = i;
        return *rest ? rest + (*rest == '/') : cli_file_name(path);
    }
    return path;
}

dp_status cli_batch_choose(cli_batch *batch, char **arguments, int count, dp_error *err)
{
    const cli_photos *photos = &batch->photos;
    batch->chosen = calloc((size_t)photos->count + 1, sizeof *batch->chosen);
    batch->paths = calloc((size_t)photos->count + 1, sizeof *batch->paths);
    if (!batch->chosen || !batch->paths)
        return dp_out_of_memory(err);
    for (int i = 0, argument = 0; i < photos->count; i++) {
        const char *name = name_within(photos->paths[i], arguments, count, &argument);
        const char *group = batch->steps->group ? batch->steps->group(batch->verb, i) : NULL;
        if (group ? cli_shard_has_group(batch->shard, group)
                  : cli_shard_has_photo(batch->shard, name)) {
            batch->paths[batch->count] = photos->paths[i];
            batch->chosen[batch->count++] = i;
        }
    }
    return cli_prelabels_open(&batch->labels, photos, batch->resume, err);
}

dp_status cli_batch_open_journal(cli_batch *batch, json_t *settings, dp_error *err)
{
    json_t *own =
        json_pack("{s:[si], s:[ii], s:b, s:b}", "decapod's version", DP_VERSION,
                  DP_ARITHMETIC_VERSION, "--shard", batch->shard.number, batch->shard.count,
                  "--coco", batch->labels.coco_path != NULL, "--labelme", batch->labels.labelme);
    dp_status status = json_object_update_new(settings, own) ? dp_out_of_memory(err) : DP_OK;
    if (status == DP_OK && !batch->has_pipe)
        status =
            cli_journal_open(&batch->journal, batch->output_path, settings, batch->resume, err);
    json_decref(settings);
    DP_TRY(status);
    if (batch->resume && !batch->journal.file.stream)
        return dp_fail(err, DP_BAD_ARGUMENT, "--resume goes with -o FILE");
    if (!batch->resume && batch->journal.has_outcomes)
        cli_refuse("starting again; --resume would go on where the last run stopped");
    return DP_OK;
}

static void release(void *held)
{
    result *done = held;
    json_decref(done->outcome);
    free(done->entry);
    free(done);
}

/* A photo is stamped before it is read, and its overlay after that is written. */
static void *work(void *user, dp_worker worker, int place)
{
    const cli_batch *batch = user;
    const cli_batch_steps *steps = batch->steps;
    int index = batch->chosen[batch->first + place];
    result *done = calloc(1, sizeof *done);
    if (!done)
        return NULL;
    const char *overlay = steps->overlay ? steps->overlay(batch->verb, index) : NULL;
    uint64_t key = steps->key(batch->verb, index, cli_key_with_file(0, batch->photos.paths[index]));
    done->outcome = cli_journal_recall(&batch->journal, cli_key_with_file(key, overlay));
    if ((done->recalled = done->outcome))
        return done;
    if (!(done->outcome = steps->examine(batch->verb, worker, index))) {
        release(done);
        return NULL;
    }
    if (!json_object_get(done->outcome, "failure") && !json_object_get(done->outcome, "mishap"))
        done->entry =
            cli_journal_entry(&batch->journal, cli_key_with_file(key, overlay), done->outcome);
    return done;
}

static dp_status deliver(void *user, int place, void *held, dp_error *err)
{
    cli_batch *batch = user;
    const result *done = held;
    place += batch->first;
    batch->bar.skipped += done->recalled;
    DP_TRY(cli_journal_add(&batch->journal, done->entry, err));
    if (batch->rows_on_screen)
        cli_batch_hush(batch);
    DP_TRY(batch->steps->write(batch->verb, batch->chosen[place], done->outcome, err));
    dp_image photo = cli_outcome_photo(done->outcome);
    DP_TRY(cli_prelabels_add(&batch->labels, &(dp_shot){&photo, .name = batch->paths[place]},
                             json_object_get(done->outcome, "labels"), err));
    cli_progress_show(&batch->bar, place + 1);
    return DP_OK;
}

/* Takes the next pipe, or else all the files up to it. */
static dp_status run_next(cli_batch *batch, dp_worker worker, dp_error *err)
{
    int first = batch->first, end = first;
    while (end < batch->count && !cli_is_pipe(batch->paths[end]))
        end++;
    if (end == first) {
        cli_batch_hush(batch);
        cli_camera camera = {batch->latest, batch->live, batch->verb, batch->chosen[batch->first++],
                             batch->steps->take_frame};
        return cli_camera_follow(&camera, &batch->dropped, err);
    }
    dp_batch files = {batch->paths + first, end - first, batch, work, deliver, release, 0};
    dp_status status = dp_batch_run(&files, worker, err);
    batch->first = end;
    return status;
}

dp_status cli_batch_run(cli_batch *batch, dp_worker worker, const cli_output *output, dp_error *err)
{
    batch->rows_on_screen = isatty(fileno(output->stream));
    batch->bar = cli_progress_start(batch->count);
    cli_progress_show(&batch->bar, 0);
    dp_status status = DP_OK;
    while (batch->first < batch->count && status == DP_OK)
        status = run_next(batch, worker, err);
    cli_batch_hush(batch);
    return status;
}

bool cli_batch_keeps_earlier(const cli_output *output, int64_t seen, int64_t failed,
                             const char *done)
{
    bool keeps = failed && failed == seen && output->partial && access(output->target, F_OK) == 0;
    if (keeps)
        cli_refuse("no photo could be %s, so %s is left as it was", done, output->name);
    return keeps;
}

void cli_batch_hush(cli_batch *batch)
{
    cli_progress_hide(&batch->bar);
}

void cli_batch_end_summary(const cli_batch *batch)
{
    if (batch->shard.count)
        fprintf(stderr, "; shard %d/%d of %d photos", batch->shard.number, batch->shard.count,
                batch->photos.count);
    if (batch->bar.skipped)
        fprintf(stderr, "; %d done before", batch->bar.skipped);
    fputc('\n', stderr);
}

void cli_batch_close(cli_batch *batch, bool complete)
{
    cli_journal_close(&batch->journal, complete);
    cli_prelabels_free(&batch->labels);
    cli_photos_free(&batch->photos);
    free(batch->chosen);
    free(batch->paths);
}

json_t *cli_outcome_for(const dp_image *photo)
{
    return json_pack("{s:i, s:i}", "width", photo->width, "height", photo->height);
}

dp_image cli_outcome_photo(const json_t *outcome)
{
    return (dp_image){.width = (int)json_integer_value(json_object_get(outcome, "width")),
                      .height = (int)json_integer_value(json_object_get(outcome, "height"))};
}
