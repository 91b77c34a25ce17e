/* Frames from a pipe, read and decoded while the caller works on the one before. */
#ifndef DP_CAMERA_H
#define DP_CAMERA_H

#include <stdbool.h>

#include "geometry/image.h"

typedef struct dp_camera dp_camera;

typedef struct {
    int64_t number;  /* from 1; 0 after the last */
    int64_t time_ms; /* of its arrival, since 1970 UTC */
    int64_t dropped; /* how many stale frames before it were passed over, in all */
    dp_image photo;  /* the caller frees it */
} dp_frame;

/* Reads MJPEG, PNG or Y4M from a file descriptor, which stays the caller's. With `latest`, a frame
 * is dropped when a newer one arrives; else the sender is kept waiting. */
dp_status dp_camera_open(int file, bool latest, dp_camera **out, dp_error *err);
void dp_camera_close(dp_camera *camera);

/* Waits for a frame. A failure that comes with a number costs that frame only. */
dp_status dp_camera_next(dp_camera *camera, dp_frame *out, dp_error *err);

/* Ends the frames. A signal handler may call it. */
void dp_camera_stop(dp_camera *camera);

#endif
