/* Running a capture program, which moves the camera and prints a photo. */
#ifndef DP_CLI_CAPTURE_H
#define DP_CLI_CAPTURE_H

#include <signal.h>

#include "geometry/image.h"

/* Runs `command` without a shell. Once `seconds` have passed, or `*stops` is 2 or more, it is ended
 * with all that it started. DP_BAD_ARGUMENT means that it could not be run at all. */
dp_status cli_capture(char *const *command, double seconds, const volatile sig_atomic_t *stops,
                      dp_image *out, dp_error *err);

#endif
