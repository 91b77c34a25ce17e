/* One weight with a slipped decimal point, or a 0 for "not weighed", would spoil every estimate. */
#ifndef DP_SLIPS_H
#define DP_SLIPS_H

#include "regress/samples.h"

/* Moves the samples whose targets cannot be right behind the others, which keep their order, and
 * lowers the count to leave them out. */
dp_status dp_samples_drop_slips(dp_samples *samples, dp_error *err);

#endif
