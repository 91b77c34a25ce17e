/* decapod measure: photos or a camera's frames in, a row for each animal out. */
#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/hash.h"
#include "tools/cli/common/inputs.h"
#include "tools/cli/common/json_lines.h"
#include "tools/cli/common/spelling.h"
#include "tools/cli/measure/job.h"

static const char HELP[] =
    "usage: decapod measure SPECIES PHOTO|FOLDER|-... [--model FILE | --threshold] [OPTION]...\n"
    "Writes a row for each animal. `-` reads a camera's MJPEG or Y4M from standard input.\n\n"
    "  crayfish           pose, size and shape, from a segmenter or --threshold\n"
    "  crab               carapace width and length and eye span, from a pose network\n"
    "  shrimp             length, from the starter model, or from your own networks or "
    "--threshold\n"
    "  morph              23 variables of a shrimp, from classifiers and pose "
    "networks\n\n" MEASURING_HELP
    "  -o, --output FILE  CSV, or JSON Lines if it ends in .jsonl; a camera's rows are appended\n"
    "  --overlay FOLDER   draws what was measured on a copy of each photo\n" REPORT_HELP BATCH_HELP
    "  --latest           drops the frames that arrive while another is measured\n" RUNNING_HELP
    "\n"
    "  decapod measure crayfish photos --threshold --scale 0.25 -o sizes.csv\n"
    "  decapod measure crayfish today --threshold --scale 0.25 --fit weight.json --grades 20,30\n"
    "  decapod measure crab phone --model crab.safetensors --plate 250 --overlay seen\n"
    "  decapod measure crayfish photos --threshold --shard 2/8 --resume -o part-2.csv\n"
    "  rpicam-vid -t 0 -n --codec mjpeg -o - | decapod measure shrimp - --threshold --latest\n";

static bool take_option(int option, cli_measure_job *job)
{
    switch (option) {
    case 'o':
        job->batch.output_path = optarg;
        return true;
    case 'v':
        job->overlay_folder = optarg;
        return true;
    case 'l':
        return job->batch.latest = true;
    case OPTION_REPORT:
        return cli_report_path(&job->report.path);
    default:
        return cli_auditing_option(option, job->auditing) ||
               cli_batch_option(option, &job->batch) || cli_measuring_option(option, &job->setup);
    }
}

static json_t *examine(void *verb, dp_worker worker, int index)
{
    const cli_measure_job *job = verb;
    dp_frame frame = {0};
    dp_error cause;
    bool failed = dp_image_load(job->batch.photos.paths[index], &frame.photo, &cause) != DP_OK;
    return cli_measure_frame(job, worker.measurer, index, frame, failed ? &cause : NULL);
}

static dp_status write_rows(void *verb, int index, json_t *outcome, dp_error *err)
{
    return cli_write_outcome(verb, index, (dp_frame){0}, outcome, err);
}

static uint64_t key_of(const void *verb, int index, uint64_t key)
{
    const cli_measure_job *job = verb;
    key = dp_hash((int[]){job->usual.width, job->usual.height}, 2 * sizeof(int), key);
    return cli_morph_key(&job->setup.morph, index, job->batch.photos.paths[index], key);
}

static const char *overlay_of(const void *verb, int index)
{
    return cli_overlay_path(&((const cli_measure_job *)verb)->overlays, index);
}

static const char *animal_of(const void *verb, int index)
{
    return cli_morph_animal(&((const cli_measure_job *)verb)->setup.morph, index);
}

static dp_status take_frame(void *verb, int index, dp_frame frame, const dp_error *trouble,
                            dp_error *err)
{
    cli_measure_job *job = verb;
    json_t *outcome = cli_measure_frame(job, job->setup.measurer, index, frame, trouble);
    dp_status status =
        outcome ? cli_write_outcome(job, index, frame, outcome, err) : dp_out_of_memory(err);
    json_decref(outcome);
    return status;
}

static const cli_batch_steps STEPS = {examine,    write_rows, key_of,
                                      overlay_of, animal_of,  take_frame};

static dp_status open_inputs(cli_measure_job *job, char **arguments, int count, dp_error *err)
{
    cli_batch *batch = &job->batch;
    if (job->auditing && batch->resume)
        return dp_fail(err, DP_BAD_ARGUMENT, "an audit watches every photo, so it cannot --resume");
    if (job->auditing) {
        DP_TRY(cli_auditing_open(job->auditing, err));
        job->setup.options.running.trace = job->auditing->trace;
        job->setup.options.running.dense |= job->auditing->dense;
    }
    DP_TRY(cli_measuring_open(&job->setup, arguments[0], err));
    DP_TRY(cli_measuring_protect(&job->setup, err));
    DP_TRY(cli_batch_list(batch, arguments + 1, count - 1, err));
    DP_TRY(cli_morph_match(&job->setup.morph, &batch->photos, err));
    const dp_scale *scale = &job->setup.options.scale;
    if (scale->mm_per_px && !scale->image_width)
        job->usual = cli_usual_size(&batch->photos);
    return cli_batch_choose(batch, arguments + 1, count - 1, err);
}

static dp_status open_report(cli_measure_job *job, dp_error *err)
{
    const cli_batch *batch = &job->batch;
    job->report = (cli_report){job->report.path,
                               job->setup.options.species,
                               &job->table,
                               batch->paths,
                               batch->count,
                               batch->shard.number,
                               .shard_count = batch->shard.count};
    return cli_report_open(&job->report, err);
}

static dp_status open_outputs(cli_measure_job *job, dp_error *err)
{
    cli_batch *batch = &job->batch;
    cli_table *table = &job->table;
    table->layout = dp_measurer_layout(job->setup.measurer);
    table->grades = job->setup.grades.limit_count ? &job->setup.grades : NULL;
    table->has_frames = batch->has_pipe;
    if (job->auditing) {
        DP_TRY(cli_check_unprotected(job->auditing->record_path, err));
        DP_TRY(cli_check_unprotected(job->auditing->report_path, err));
        DP_TRY(cli_auditing_spare(job->auditing, batch->output_path, err));
    }
    DP_TRY(open_report(job, err));
    if (job->overlay_folder)
        DP_TRY(cli_overlays_open(job->overlay_folder, &batch->photos, &job->overlays, err));
    json_t *settings = cli_measuring_settings(&job->setup);
    cli_json_merge(&settings,
                   json_pack("{s:o, s:b}", "--overlay", cli_json_text(job->overlay_folder),
                             "--report", job->report.path != NULL));
    DP_TRY(cli_batch_open_journal(batch, settings, err));
    return cli_table_open(table, batch->output_path, batch->live, err);
}

static void summarise(const cli_measure_job *job)
{
    const cli_tally *tally = &job->tally;
    fprintf(stderr,
            "%" PRId64 " %s%s: %" PRId64 " ok, %" PRId64 " to check, %" PRId64 " empty, %" PRId64
            " failed",
            tally->seen, job->batch.live ? "frame" : "photo", tally->seen == 1 ? "" : "s",
            tally->sure, tally->doubtful, tally->empty, tally->failed);
    if (job->batch.latest)
        fprintf(stderr, "; %" PRId64 " dropped", job->batch.dropped);
    if (tally->combined)
        fprintf(stderr, "; %d animal%s combined: %d ok", tally->combined,
                tally->combined == 1 ? "" : "s", tally->combined_sure);
    cli_batch_end_summary(&job->batch);
    const dp_grades *grades = job->table.grades;
    for (int i = 0; grades && i <= grades->limit_count; i++)
        fprintf(stderr, "  %s: %" PRId64 " ok\n", grades->names[i], tally->graded[i]);
}

/* The table gets its name last, so that a script may take that for the sign that all is done. */
static dp_status measure_all(cli_measure_job *job, char **arguments, int count, bool *complete,
                             dp_error *err)
{
    cli_output *output = &job->table.output;
    DP_TRY(open_inputs(job, arguments, count, err));
    DP_TRY(open_outputs(job, err));
    DP_TRY(cli_batch_run(&job->batch, (dp_worker){.measurer = job->setup.measurer}, output, err));
    DP_TRY(cli_write_combined(job, err));
    if (cli_batch_keeps_earlier(output, job->tally.seen, job->tally.failed, "measured"))
        return DP_OK;
    DP_TRY(cli_report_finish(&job->report, err));
    DP_TRY(cli_prelabels_finish(&job->batch.labels, err));
    DP_TRY(cli_output_commit(output, err));
    *complete = true;
    summarise(job);
    return DP_OK;
}

int cli_run_measure(int argc, char **argv, cli_auditing *auditing)
{
    static const struct option OPTIONS[] = {
        AUDIT_OPTIONS,
        MEASURING_OPTIONS,
        BATCH_OPTIONS,
        REPORT_OPTION, /* behind the audit's own */
        {"output", required_argument, NULL, 'o'},
        {"overlay", required_argument, NULL, 'v'},
        {"latest", no_argument, NULL, 'l'},
        {0},
    };
    const struct option *options = OPTIONS + (auditing ? 0 : AUDIT_OPTION_COUNT);
    cli_measure_job job = {.batch = {&STEPS, &job, .output_path = auditing ? "/dev/null" : NULL},
                           .auditing = auditing};
    for (int option; (option = cli_next_option(argc, argv, options)) != -1;)
        if (!take_option(option, &job))
            return EXIT_UNUSABLE;
    if (optind < argc && !cli_check_species(argv[optind], dp_species_name))
        return EXIT_UNUSABLE;
    if (argc - optind < 2)
        return cli_refuse("name a species and some photos; see `decapod measure --help`");

    dp_error err;
    bool complete = false, found = false;
    dp_status status = measure_all(&job, argv + optind, argc - optind, &complete, &err);
    if (status == DP_OK && auditing)
        status = cli_auditing_finish(auditing, &found, &err);
    cli_output_discard(&job.table.output);
    cli_report_close(&job.report);
    cli_overlays_free(&job.overlays);
    cli_batch_close(&job.batch, complete);
    cli_measuring_close(&job.setup);
    if (status != DP_OK)
        return cli_refuse("%s", err.message);
    return job.tally.failed || job.overlay_failed || found ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    return cli_run_measure(argc, argv, NULL);
}

const cli_verb cli_measure = {"measure", "measure the animals in photos", HELP, run};
