/* Fitting a photo into a network's input: resized without distortion, centred and padded. */
#ifndef DP_LETTERBOX_H
#define DP_LETTERBOX_H

#include <stdbool.h>
#include <stdint.h>

#include "engine/base/status.h"
#include "geometry/image.h"

typedef struct {
    int width, height; /* of the resized photo */
    int left, top;     /* negative where the canvas crops it */
    int canvas_width, canvas_height;
} dp_letterbox;

/* Rounds as Ultralytics' LetterBox does. Stride 0 pads to the whole canvas; any other stride
 * shrinks the canvas by as many whole strides as the padding can spare. Sizes must be positive. */
dp_letterbox dp_letterbox_fit(int photo_width, int photo_height, int canvas_width,
                              int canvas_height, int stride);

/* The resized photo's columns or rows that the canvas shows, and the padding before them. */
typedef struct {
    int first, count, padding;
} dp_shown;

dp_shown dp_shown_columns(const dp_letterbox *box);
dp_shown dp_shown_rows(const dp_letterbox *box);

/* Fails if the photo is empty, or the canvas shows none of it. */
dp_status dp_letterbox_check(const dp_image *photo, const dp_letterbox *box, dp_error *err);

/* Writes canvas_height x canvas_width x 3 floats; output channel c is levels[c][byte].
 * The bytes are those of OpenCV's INTER_LINEAR resize, bit for bit. */
dp_status dp_letterbox_fill(const dp_image *photo, const dp_letterbox *box, uint8_t pad,
                            const float levels[3][256], bool bgr, float *out, int threads,
                            dp_error *err);

#endif
