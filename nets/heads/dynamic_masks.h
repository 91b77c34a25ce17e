/* RTMDet-Ins's masks: each object brings the weights of a tiny network, its kernel, which is run
 * over a shared map of features. A mask is not cut to its box. */
#ifndef DP_DYNAMIC_MASKS_H
#define DP_DYNAMIC_MASKS_H

#include "nets/heads/painting.h"

enum { DP_MASK_FEATURES = 8, DP_KERNEL_VALUES = 169 };

extern const dp_painter dp_dynamic_masks;

#endif
