/* Where a photo goes in a network's input, by the rule that the network was trained with. */
#ifndef DP_PLACEMENT_H
#define DP_PLACEMENT_H

#include "geometry/resize/letterbox.h"

enum {
    DP_LETTERBOX,    /* as large as fits, centred; rounds as Ultralytics does */
    DP_TOP_LEFT,     /* as large as fits, in the corner; rounds as MMDetection does */
    DP_STRETCH,      /* to `resize`, then centred */
    DP_SHORTER_SIDE, /* as small as covers `resize`, then centred */
    DP_UNSCALED,     /* as it is, in the corner */
};

typedef struct {
    int fit;
    int canvas_width, canvas_height;
    int step;             /* if not 0, the canvas is the least multiple of this that will do */
    int resize[2];        /* height and width */
    int crop_rounds_down; /* else a crop that would start on half a pixel starts on the even one */
} dp_placement;

/* Sizes must be positive. Only an unscaled photo can fail, by being larger than a fixed canvas. */
dp_status dp_place(const dp_placement *rule, int photo_width, int photo_height, dp_letterbox *out,
                   dp_error *err);

#endif
