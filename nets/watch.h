/* Watching tanks of lobsters for a moult: frames in, observations and events into a logbook. */
#ifndef DP_WATCH_H
#define DP_WATCH_H

#include <stdint.h>
#include <stdio.h>

#include "nets/detect.h"
#include "nets/shelf.h"

enum { DP_LOGBOOK_FORMAT = 1, DP_TANK_NAME_SIZE = 128 };
enum { DP_USUAL_GAP_MINUTES = 35, DP_LONGEST_GAP_MINUTES = 180 };

/* Times, in milliseconds since 1970. */

typedef struct {
    int64_t utc_ms;
    int64_t written_ms; /* the date and time as they were written, whatever the zone */
    int64_t repeat_ms;  /* in the hour that the end of summer time repeats, that hour; else 0 */
} dp_time;

/* Finds a date with a time of day in `text`. Unless it names its zone, it is local time. */
dp_status dp_time_read(const char *text, dp_time *out, dp_error *err);

/* ISO 8601 to the second, in local time with its offset. */
typedef struct {
    char text[48];
} dp_time_text;
dp_time_text dp_time_print(int64_t utc_ms);

/* What a frame showed, and what its tank made of it. */

typedef enum { DP_UNSEEN, DP_NORMAL, DP_STRESSED } dp_posture;

typedef enum {
    DP_TANK_NORMAL,
    DP_TANK_STRESS,
    DP_TANK_ARMED,       /* stressed for long enough: the hips are watched */
    DP_TANK_MOULTING,    /* the hip points are moving */
    DP_TANK_SHELL_CHECK, /* they have come to rest, and no exoskeleton is seen yet */
    DP_TANK_MOULTED,
    DP_TANK_STATE_COUNT,
} dp_tank_state;

const char *dp_posture_name(dp_posture posture); /* NULL for DP_UNSEEN */
const char *dp_tank_state_name(dp_tank_state state);
const char *dp_tank_stage(dp_tank_state state); /* the paper's: S1, S2, S3-S5 or S6 */

typedef struct {
    dp_box box;
    float score; /* 0 if there is none */
} dp_sighting;

enum { DP_HIP_POINTS = 4 }; /* x1, x2, y1, y2 */

typedef enum {
    DP_FRAME_COUNTED,
    DP_FRAME_KNOWN,    /* the logbook has it already */
    DP_FRAME_OLDER,    /* than its tank's last; it is remembered, and not counted */
    DP_FRAME_UNUSABLE, /* nothing is stored, so it may be offered again */
} dp_frame_outcome;

typedef struct {
    dp_frame_outcome outcome;
    dp_error note; /* empty, or what went wrong with the frame, its time or the hip network */

    /* The rest is for a frame that was counted. */
    int64_t utc_ms;
    dp_posture posture;
    dp_sighting lobster, shell;
    dp_keypoint hips[DP_HIP_POINTS];  /* each with a score of 0 unless it was looked for */
    double hip_gap, hip_deviation;    /* as shares of the box's diagonal; NaN if not known */
    int64_t observed_ms, stressed_ms; /* within the past six hours */
    dp_tank_state state;
    const char *event; /* what the change of state is called; NULL if it is no event */
} dp_observation;

/* The logbook: an SQLite database, which several processes may share. One thread at a time. */

typedef struct dp_logbook dp_logbook;

/* A NULL path gives one in memory. Another program's database, or a newer format, is refused and
 * left as it is. */
dp_status dp_logbook_open(const char *path, bool may_create, dp_logbook **out, dp_error *err);
void dp_logbook_close(dp_logbook *book);

typedef struct {
    char id[17]; /* the same whenever that frame of that tank raises that event */
    char tank[DP_TANK_NAME_SIZE], kind[16], frame[512], message[512];
    int64_t utc_ms;
    dp_tank_state state;
    bool alert;
} dp_tank_event;

/* Returns whether the event is safely passed on. */
typedef bool dp_event_sink(void *user, const dp_tank_event *event);

/* Offers the events of `tank`, or of all for NULL, oldest first, until `sink` fails. An event is
 * marked as sent only afterwards, so it goes out at least once. `again` includes those sent. */
dp_status dp_logbook_deliver(dp_logbook *book, const char *tank, bool again, dp_event_sink *sink,
                             void *user, dp_error *err);

/* Keeps why a tank gave no frame, until it gives one. */
dp_status dp_logbook_note(dp_logbook *book, const char *tank, const char *trouble, dp_error *err);

typedef struct {
    const char *name, *note;
    int64_t frames; /* those counted; without any, the rest is not known */
    dp_tank_state state;
    int64_t since_ms, last_ms, observed_ms, stressed_ms;
} dp_tank_status;

/* Calls `show` for each tank, by name. */
dp_status dp_logbook_tanks(dp_logbook *book, void (*show)(void *user, const dp_tank_status *tank),
                           void *user, dp_error *err);

/* An SVG picture of each tank's last `hours`. With `apart` the key and each tank are pictures of
 * their own, for a page that may be printed. The caller checks the stream. */
dp_status dp_timeline_write(dp_logbook *book, int hours, bool apart, FILE *to, dp_error *err);

/* The watcher. A call fails only if the logbook does: a bad frame is an outcome. */

typedef struct dp_watcher dp_watcher;

/* The logbook and the models must outlive the watcher. */
typedef struct {
    dp_logbook *logbook;
    dp_shelf *models; /* the detector and, if S3-S5 are to be marked, the hip network */
    dp_runner_options running;
    int gap_minutes; /* frames further apart leave a gap; 0 for the usual */
} dp_watch_options;

dp_status dp_watcher_create(const dp_watch_options *options, dp_watcher **out, dp_error *err);
void dp_watcher_free(dp_watcher *watcher);

/* What it means if a frame is older than its tank's last. */
typedef enum {
    DP_ORDER_UNKNOWN, /* the third such frame running shows that the clock was set back */
    DP_ORDER_LIVE,    /* it was taken just now, so the clock was set back */
    DP_ORDER_LATE,    /* it came late */
} dp_frame_order;

/* A tank has a frame already if one of that written time has its file's name or its pixels. */
typedef struct {
    const char *tank, *path; /* a frame that was never a file needs only some name */
    dp_time time;
    dp_frame_order order;
} dp_tank_frame;

/* Goes by the name alone, so it spares taking or decoding the photo. */
dp_status dp_logbook_has(dp_logbook *book, const dp_tank_frame *frame, bool *out, dp_error *err);

/* What it makes of the frame is on the disk, with its events, when this returns. */
dp_status dp_watch(dp_watcher *watcher, const dp_tank_frame *frame, const dp_image *photo,
                   dp_observation *out, dp_error *err);

/* Hears of each frame, may draw on its photo, and returns whether to go on. */
typedef bool dp_frame_listener(void *user, const dp_tank_frame *frame, dp_image *photo,
                               const dp_observation *seen);

/* Watches files, tank by tank in order of time. A file's folder names its tank, but for folders
 * that are dates. Its name gives its time or, failing that, its EXIF does. */
dp_status dp_watch_files(dp_watcher *watcher, const char *const *paths, int count,
                         dp_frame_listener *listener, void *user, dp_error *err);

typedef struct {
    char name[DP_TANK_NAME_SIZE];
    double at[3];
} dp_tank_place;

/* Reads a table with the columns name, x, y and z. Free `*out` even after a failure. */
dp_status dp_tank_places_read(const char *path, dp_tank_place **out, int *count, dp_error *err);

/* Draws the boxes, the hip points and the tank's state on `photo`; then writes it as a JPEG. */
dp_status dp_observation_draw(dp_image *photo, const char *tank, const dp_observation *seen,
                              FILE *to, dp_error *err);

#endif
