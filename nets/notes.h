/* Tells a trace of results that lie behind pointers. */
#ifndef DP_TRACE_NOTES_H
#define DP_TRACE_NOTES_H

#include "engine/base/trace.h"
#include "geometry/image.h"
#include "geometry/scale/scale.h"
#include "geometry/shape/mask.h"

/* Begins the stage "decode", and with it the next photo of a record. */
void dp_begin_decoding(const dp_trace *trace, const char *path);

/* Each ends a stage with that result. */
void dp_end_with_photo(const dp_trace *trace, const char *stage, const dp_image *photo);
void dp_end_with_points(const dp_trace *trace, const char *stage, const dp_point *points,
                        int count);
void dp_end_with_scale(const dp_trace *trace, const char *stage, const dp_scale *scale);

void dp_note_mask(const dp_trace *trace, const dp_mask *mask);

#endif
