/* decapod watch: frames of lobsters' tanks in, events out. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/numbers.h"
#include "tools/cli/common/inputs.h"
#include "tools/cli/common/output.h"
#include "tools/cli/common/overlays.h"
#include "tools/cli/common/running.h"
#include "tools/cli/report/option.h"
#include "tools/cli/watch/output.h"
#include "tools/cli/watch/watching.h"

static const char HELP[] =
    "usage: decapod watch lobster --db FILE --model MODEL... FOLDER... [OPTION]...\n"
    "       decapod watch lobster --db FILE --model MODEL... --tanks TABLE --capture PROGRAM\n"
    "       decapod watch lobster --db FILE (--status | --events | --report FILE.html)\n"
    "Follows each tank from stress to moult, and prints its events as JSON lines.\n"
    "A folder names its tank; a frame's time is in its name or its EXIF.\n\n"
    "  --db FILE          the SQLite database; a run goes on from where it stands\n"
    "  --model FILE       the detector, the hip network, or a folder of both; may be repeated\n"
    "  --gap MINUTES      frames further apart leave a gap; default: 35\n"
    "  --overlay FOLDER   draws what was seen on a copy of each frame\n"
    "  --tanks TABLE      watches live: a table with the columns name, x, y and z\n"
    "  --capture PROGRAM  is run as PROGRAM NAME X Y Z for each tank, and prints a JPEG or PNG\n"
    "  --timeout SECONDS  for each capture; default: 60\n"
    "  --every MINUTES    from one round's start to the next; default: 5\n"
    "  --rounds N         default: until SIGINT or SIGTERM\n"
    "  --simulate TIME    starts the clock at that time, and never waits for a round\n"
    "  --status           prints each tank's state as CSV\n"
    "  --events           prints every stored event again\n"
    "  --timeline FILE    draws each tank's history as SVG, over the last\n"
    "  --hours N          default: 168\n" REPORT_HELP
    "  --dense            computes all of each network, for the same results\n" RUNNING_HELP "\n"
    "  decapod watch lobster --db room.db --model models frames/tank-1 frames/tank-2\n"
    "  decapod watch lobster --db room.db --model models --tanks tanks.csv --capture ./gantry\n";

typedef struct {
    const char *table_path, *model_paths[DP_MAX_MODELS];
    int model_count, tank_count;
    bool status, events, live_option;
    dp_tank_place *tanks;
    cli_watching watching;
} request;

static bool take_live_option(int option, request *job)
{
    cli_watching *watching = &job->watching;
    dp_time start;
    dp_error err;
    job->live_option = true;
    switch (option) {
    case 'k':
        return (job->table_path = optarg) != NULL;
    case 'c':
        return (watching->program = optarg) != NULL;
    case 'u':
        return cli_number(0.01, 86400, &watching->timeout_seconds);
    case 'e':
        return cli_number(0.001, 1440, &watching->every_minutes);
    case 'r':
        return cli_integer(1, 1000000000, &watching->rounds);
    default:
        if (dp_time_read(optarg, &start, &err) != DP_OK)
            return !cli_refuse("--simulate %s", err.message);
        watching->start_ms = start.utc_ms;
        return watching->simulated = true;
    }
}

static bool take_option(int option, request *job)
{
    cli_watching *watching = &job->watching;
    switch (option) {
    case 'd':
        return (watching->database = optarg) != NULL;
    case 'm':
        return cli_add_path(job->model_paths, &job->model_count, DP_MAX_MODELS, "--model");
    case 'g':
        return cli_integer(1, DP_LONGEST_GAP_MINUTES, &watching->options.gap_minutes);
    case 'v':
        return (watching->overlay_folder = optarg) != NULL;
    case 'A':
        return watching->options.running.dense = true;
    case 'S':
        return job->status = true;
    case 'E':
        return job->events = true;
    case 'L':
        watching->timeline_path = optarg;
        return cli_has_extension(optarg, ".svg") || !cli_refuse("--timeline takes a FILE.svg");
    case OPTION_REPORT:
        return cli_report_path(&watching->report_path);
    case 'H':
        return cli_integer(1, 100000, &watching->hours);
    default:
        return option < 128 && strchr("kcuers", option)
                   ? take_live_option(option, job)
                   : cli_running_option(option, &watching->options.running);
    }
}

static const char *misuse(const request *job, int folders)
{
    const cli_watching *watching = &job->watching;
    if (!watching->database || cli_has_extension(watching->database, ".svg"))
        return "name the database with --db FILE.db";
    if (job->live_option && (folders || !job->table_path || !watching->program))
        return "to watch live, give --tanks and --capture, and no folders";
    if (!folders && !job->live_option)
        return job->status || job->events || watching->timeline_path || watching->report_path
                   ? NULL
                   : "name folders of frames, or --tanks and --capture, or ask for --status";
    if (job->live_option && watching->every_minutes >= watching->options.gap_minutes)
        return "--every must be less than --gap, or no time would count as observed";
    return job->model_count ? NULL
                            : "give --model; `python -m decapod train yolov5-cbam` makes one";
}

static dp_status protect_inputs(const request *job, dp_error *err)
{
    const cli_watching *watching = &job->watching;
    const dp_shelf *models = watching->options.models;
    const char *files[] = {watching->database, job->table_path, watching->program};
    for (int i = 0; i < DP_COUNT(files); i++)
        DP_TRY(cli_protect(files[i], err));
    for (int i = 0; models && i < dp_shelf_count(models); i++)
        DP_TRY(cli_protect(dp_shelf_path(models, i), err));
    return cli_check_unprotected(watching->report_path, err);
}

static dp_status watch(request *job, char **folders, int count, dp_error *err)
{
    cli_watching *watching = &job->watching;
    dp_watch_options *options = &watching->options;
    if (job->table_path)
        DP_TRY(dp_tank_places_read(job->table_path, &job->tanks, &job->tank_count, err));
    DP_TRY(dp_shelf_open(job->model_paths, job->model_count, &options->models, err));
    if (watching->overlay_folder)
        DP_TRY(cli_make_overlay_folder(watching->overlay_folder, err));
    DP_TRY(dp_logbook_open(watching->database, true, &options->logbook, err));
    DP_TRY(protect_inputs(job, err));
    DP_TRY(dp_watcher_create(options, &watching->watcher, err));
    if (dp_shelf_count(options->models) == 1)
        cli_refuse("without a hip network, stress and shells are found, but not S3 to S5");
    DP_TRY(count ? cli_watch_folders(watching, folders, count, err)
                 : cli_watch_tanks(watching, job->tanks, job->tank_count, err));
    if (!watching->observed && watching->counted > 1 + job->tank_count + count)
        cli_refuse("no time has counted as observed: that takes a lobster in frames at most %d "
                   "minutes apart (--gap)",
                   options->gap_minutes);
    fprintf(stderr, "%" PRId64 " frames counted, %" PRId64 " known already, %" PRId64 " problems\n",
            watching->counted, watching->known, watching->failed);
    return DP_OK;
}

static dp_status serve(request *job, char **folders, int count, dp_error *err)
{
    cli_watching *watching = &job->watching;
    if (count || job->live_option) {
        DP_TRY(watch(job, folders, count, err));
    } else {
        DP_TRY(dp_logbook_open(watching->database, false, &watching->options.logbook, err));
        DP_TRY(protect_inputs(job, err));
    }
    dp_logbook *book = watching->options.logbook;
    if (job->events)
        DP_TRY(cli_print_events(book, NULL, true, err));
    if (job->status)
        DP_TRY(cli_print_tanks(book, err));
    return cli_save_views(watching, err);
}

static int run(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"db", required_argument, NULL, 'd'},
        {"model", required_argument, NULL, 'm'},
        {"gap", required_argument, NULL, 'g'},
        {"overlay", required_argument, NULL, 'v'},
        {"tanks", required_argument, NULL, 'k'},
        {"capture", required_argument, NULL, 'c'},
        {"timeout", required_argument, NULL, 'u'},
        {"every", required_argument, NULL, 'e'},
        {"rounds", required_argument, NULL, 'r'},
        {"simulate", required_argument, NULL, 's'},
        {"status", no_argument, NULL, 'S'},
        {"events", no_argument, NULL, 'E'},
        {"timeline", required_argument, NULL, 'L'},
        {"hours", required_argument, NULL, 'H'},
        {"dense", no_argument, NULL, 'A'},
        REPORT_OPTION,
        RUNNING_OPTIONS,
        {0},
    };
    request job = {.watching = {.hours = 168, .every_minutes = 5, .timeout_seconds = 60}};
    cli_watching *watching = &job.watching;
    watching->options.gap_minutes = DP_USUAL_GAP_MINUTES;
    for (int option; (option = cli_next_option(argc, argv, OPTIONS)) != -1;)
        if (!take_option(option, &job))
            return EXIT_UNUSABLE;
    const char *mistake = optind == argc || strcasecmp(argv[optind], "lobster") != 0
                              ? "the species to watch must be lobster"
                              : misuse(&job, argc - optind - 1);
    if (mistake)
        return cli_refuse("%s; see `decapod watch --help`", mistake);

    dp_error err;
    dp_status status = serve(&job, argv + optind + 1, argc - optind - 1, &err);
    dp_watcher_free(watching->watcher);
    dp_logbook_close(watching->options.logbook);
    dp_shelf_free(watching->options.models);
    free(job.tanks);
    if (status != DP_OK)
        return cli_refuse("%s", err.message);
    return watching->failed ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}

const cli_verb cli_watch = {"watch", "follow lobsters' tanks, and tell when one moults", HELP, run};
