/* Fitting a curve to the middle of a mask, by the mask's cross-sections along it. */
#ifndef DP_SECTIONS_H
#define DP_SECTIONS_H

#include "geometry/centreline/curve.h"

typedef struct {
    dp_mask whole;
    dp_mask trunk; /* without limbs, but also without fine tips */
    bool is_line;  /* too thin for a body */
} dp_slender;

/* Centres and smooths a rough curve, and carries it out to both tips. False if it does not settle,
 * doubles back, or strays from the rough curve's ends. */
bool dp_sections_fit(const dp_slender *shape, dp_curve rough, dp_point line[DP_STATIONS]);

/* Square to `along`; 0 off the mask. */
double dp_section_width(const dp_mask *mask, dp_point at, dp_point along);

/* What a line's cross-sections find. */
typedef struct {
    double swept;      /* the area that they pass over */
    double thickest;   /* the widest of them */
    double off_centre; /* the farthest that the line lies from the middle of one */
    double outside;    /* the share of the line that is not on the mask */
    double widest_gap; /* the share in the longest such stretch */
} dp_survey;

dp_survey dp_sections_survey(const dp_slender *shape, const dp_point line[DP_STATIONS]);

#endif
