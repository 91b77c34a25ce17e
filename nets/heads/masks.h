/* YOLOv8's masks: a weighted sum of prototypes, resized to the photo and cut to the box. */
#ifndef DP_MASKS_H
#define DP_MASKS_H

#include "nets/heads/painting.h"

extern const dp_painter dp_prototype_masks;

#endif
