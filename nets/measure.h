/* From a photo to a row of numbers for each animal. */
#ifndef DP_MEASURE_H
#define DP_MEASURE_H

#include "geometry/depth/depth.h"
#include "geometry/image.h"
#include "geometry/scale/scale.h"
#include "geometry/shape/outline.h"
#include "nets/detect.h"
#include "nets/entries.h"
#include "nets/runner.h"
#include "nets/shelf.h"
#include "regress/fit.h"

enum { DP_MAX_COLUMNS = 240, DP_MAX_FITS = 8, DP_MAX_KINDS = 3, DP_MAX_NAMED = 6 };

typedef struct dp_measurer dp_measurer;

/* The models and the fits must outlive the measurer. */
typedef struct {
    const char *species; /* "crayfish", "crab", "shrimp" or "morph" */
    dp_shelf *models;    /* NULL: no network, for a plain background */
    dp_runner_options running;
    dp_scale scale;
    double plate_mm;   /* in place of a scale: the side of a plate that is in every photo */
    dp_raising raised; /* goes with `plate_mm` */
    const dp_fit *fits[DP_MAX_FITS];
    int fit_count;

    /* For morph. The camera must outlive the measurer; it adds each size as a distance in space. */
    const dp_intrinsics *camera;
    double depth_unit_mm;
    bool tagged; /* rows have a column for their entries' animal */
} dp_measure_options;

/* What an animal is measured on. Either part may be empty. */
typedef struct {
    dp_outline outline;
    dp_point *points; /* its keypoints, NaN where it has none, or its centreline */
    int point_count;
    int variant; /* the species' own, such as morph's view */
} dp_figure;

typedef struct {
    const char *kinds[DP_MAX_KINDS]; /* such as its pose; NULL if not known */
    double values[DP_MAX_COLUMNS];   /* NaN where not known */
    char doubt[320];                 /* empty, or why the row should be checked */
    dp_figure figure;                /* in the photo's pixels */

    /* For a crab: its network's box, and its names for the figure's points. */
    dp_box box;
    const char *point_names[DP_MAX_NAMED];
} dp_animal;

typedef struct {
    dp_animal *items; /* by score or, without a network, by size with the doubtful last */
    int count;
    dp_scale scale; /* of this photo */
} dp_animals;

/* What a measurer's rows hold. */
typedef struct {
    const char *kinds[DP_MAX_KINDS]; /* the names of the columns for dp_animal's kinds, or NULL */
    const char *method;              /* "threshold", or the models' hash */
    const char *names[DP_MAX_COLUMNS];
    int count;
    int first_in_space; /* with a camera, each size comes again from here on */
    int first_estimate; /* from here on, each target has its estimate, low end and high end */
    int headline;       /* the value that an overlay shows */

    const int (*spans)[2]; /* the pairs of keypoints that are measured; NULL for a centreline */
    int span_count;
} dp_row_layout;

/* A photo, and what else is known of it. */
typedef struct {
    const dp_image *photo;
    const char *name;           /* its path; may be NULL */
    const dp_depth_map *depths; /* these two are for morph, and may be NULL */
    const dp_entry *entry;
    int usual_width, usual_height; /* of the photos that share its scale; 0 if not known */
} dp_shot;

/* The names that `species` may hold; NULL past the last. */
const char *dp_species_name(int index);

dp_status dp_measurer_create(const dp_measure_options *options, dp_measurer **out, dp_error *err);
void dp_measurer_free(dp_measurer *measurer);
const dp_row_layout *dp_measurer_layout(const dp_measurer *measurer);

dp_status dp_measure(dp_measurer *measurer, const dp_image *photo, dp_animals *out, dp_error *err);
dp_status dp_measure_shot(dp_measurer *measurer, const dp_shot *shot, dp_animals *out,
                          dp_error *err);

/* The same, after a stage that decodes the file. Free `photo` even after a failure. */
dp_status dp_measure_file(dp_measurer *measurer, const char *path, dp_image *photo, dp_animals *out,
                          dp_error *err);
void dp_animals_free(dp_animals *animals);

#endif
