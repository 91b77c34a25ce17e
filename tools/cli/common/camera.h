/* The frames that `-` reads, one after another. */
#ifndef DP_CLI_CAMERA_H
#define DP_CLI_CAMERA_H

#include "geometry/frames/camera.h"

/* Frees the frame's photo. `trouble` is NULL, or why there is none. */
typedef dp_status cli_frame_taker(void *verb, int index, dp_frame frame, const dp_error *trouble,
                                  dp_error *err);

typedef struct {
    bool latest;
    bool live; /* it is the only input, so SIGINT and SIGTERM end the frames and not the program */
    void *verb;
    int index; /* of `-` among the verb's photos */
    cli_frame_taker *take;
} cli_camera;

/* Goes on until the frames end or `take` fails, and counts the stale ones. */
dp_status cli_camera_follow(const cli_camera *job, int64_t *dropped, dp_error *err);

/* Refuses a recording among the photos: as a file, it would give one frame or none. */
dp_status cli_refuse_recordings(char *const *paths, int count, dp_error *err);

/* When a frame arrived, as ISO 8601 in UTC, to the millisecond. */
enum { FRAME_TIME_SIZE = 48 };
void cli_frame_time(const dp_frame *frame, char text[FRAME_TIME_SIZE]);

#endif
