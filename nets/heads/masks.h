/* YOLOv8's masks: a weighted sum of prototypes, resized to the photo and cut to the box. */
#ifndef DP_MASKS_H
#define DP_MASKS_H

#include "nets/heads/boxes.h"

/* The prototypes' cells that the mask in `box` rests on. */
dp_rect dp_mask_cells(dp_box box, const dp_tensor *prototypes, const dp_framing *framing);

/* Sets `object`'s mask from its box. */
dp_status dp_paint_mask(dp_object *object, const float *coefficients, const dp_tensor *prototypes,
                        const dp_framing *framing, dp_error *err);

#endif
