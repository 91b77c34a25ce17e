/* Four-sided shapes with straight edges: found to a fraction of a pixel, and seen as squares. */
#ifndef DP_QUAD_H
#define DP_QUAD_H

#include "geometry/image.h"
#include "geometry/shape/hull.h"

typedef struct {
    dp_point corners[4]; /* clockwise */
} dp_quad;

/* A tight quadrilateral round a convex hull, whose points it spoils. False if there is none. */
bool dp_quad_around(dp_polygon hull, dp_quad *out);

/* Moves each side onto the straight edge within `reach` pixels of it in the photo. False unless
 * over half of each side shows such an edge. */
bool dp_quad_snap(const dp_image *photo, double reach, dp_quad *quad);

/* The homography that takes the quad to a square with this side, centred on the origin. Its
 * denominator is 1 at the square's centre. */
void dp_quad_to_square(const dp_quad *quad, double side, double homography[3][3]);

/* Where the diagonals cross. */
dp_point dp_quad_centre(const dp_quad *quad);

/* The least ratio of sides that a rectangle can have, if an ordinary lens shows it as this quad. */
double dp_quad_least_aspect(const dp_quad *quad, int photo_width, int photo_height);

#endif
