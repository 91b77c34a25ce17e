/* Zhang and Suen's thinning (1984). */
#ifndef DP_THINNING_H
#define DP_THINNING_H

#include "geometry/shape/mask.h"

/* The fewest neighbours of a pixel that may be deleted. With the original 2, a band at 45 degrees
 * can be eaten from its ends down to a dot; with 3 it keeps its length. */
typedef enum { DP_AS_PUBLISHED = 2, DP_KEEPING_DIAGONALS = 3 } dp_thinning;

/* Thins in place. The window's outermost rows and columns must be empty. */
dp_status dp_thin(dp_mask *mask, dp_thinning rule, dp_error *err);

#endif
