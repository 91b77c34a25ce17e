/* decapod: weighs and measures decapods from photos.
 *
 * A model or a fit is immutable, and threads may share it. A runner or a measurer serves one thread
 * at a time. A call that fails returns a status and, unless `err` is NULL, says why in it. */
#ifndef DECAPOD_H
#define DECAPOD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define DP_VERSION "0.1.0"

/* Goes up with any change that alters the bits of a result. */
#define DP_ARITHMETIC_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

#include "engine/base/status.h"
#include "engine/base/trace.h"
#include "engine/isa.h"
#include "engine/threads.h"
#include "geometry/depth/depth.h"
#include "geometry/frames/camera.h"
#include "geometry/image.h"
#include "geometry/photo/pixels.h"
#include "geometry/scale/scale.h"
#include "geometry/shape/mask.h"
#include "geometry/shape/outline.h"
#include "nets/audit/audit.h"
#include "nets/audit/explain.h"
#include "nets/batch.h"
#include "nets/bench/bench.h"
#include "nets/check.h"
#include "nets/combine.h"
#include "nets/depth_file.h"
#include "nets/detect.h"
#include "nets/entries.h"
#include "nets/grades.h"
#include "nets/measure.h"
#include "nets/notes.h"
#include "nets/overlay.h"
#include "nets/runner.h"
#include "nets/shelf.h"
#include "nets/watch.h"
#include "regress/fit.h"
#include "regress/fitting.h"
#include "regress/summary.h"
#include "weights/array.h"
#include "weights/model.h"

#ifdef __cplusplus
}
#endif

#endif
