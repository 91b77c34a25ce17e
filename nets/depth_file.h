/* A depth map from whichever file a camera's software wrote. */
#ifndef DP_DEPTH_FILE_H
#define DP_DEPTH_FILE_H

#include "geometry/depth/depth.h"

/* Reads a .npy file of any number type, or else a 16-bit grey PNG. What cameras write for no
 * reading becomes 0: NaN, infinity, anything negative, and 65535. */
dp_status dp_depth_map_load(const char *path, dp_depth_map *out, dp_error *err);

#endif
