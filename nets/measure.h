/* From a photo to a row of numbers for each animal. */
#ifndef DP_MEASURE_H
#define DP_MEASURE_H

#include "geometry/image.h"
#include "geometry/outline.h"
#include "nets/runner.h"
#include "regress/fit.h"

enum { DP_MAX_COLUMNS = 160, DP_MAX_FITS = 8 };

typedef struct dp_measurer dp_measurer;

/* The model and the fits must outlive the measurer. */
typedef struct {
    const char *species;   /* "crayfish" */
    const dp_model *model; /* NULL: no network, for a plain background */
    dp_runner_options running;
    double mm_per_px; /* 0 if not known */
    const dp_fit *fits[DP_MAX_FITS];
    int fit_count;
} dp_measure_options;

typedef struct {
    const char *kind;              /* such as its pose; NULL if not known */
    double values[DP_MAX_COLUMNS]; /* NaN where not known */
    char doubt[320];               /* empty, or why the row should be checked */
    dp_outline outline;
} dp_animal;

typedef struct {
    dp_animal *items; /* by score or, without a network, by size with the doubtful last */
    int count;
} dp_animals;

/* What a measurer's rows hold. */
typedef struct {
    const char *kind;   /* the name of the column for dp_animal's kind */
    const char *method; /* "threshold", or the model's hash */
    const char *names[DP_MAX_COLUMNS];
    int count;
    int first_estimate; /* from here on, each target has its estimate, low end and high end */
} dp_row_layout;

dp_status dp_measurer_create(const dp_measure_options *options, dp_measurer **out, dp_error *err);
void dp_measurer_free(dp_measurer *measurer);
const dp_row_layout *dp_measurer_layout(const dp_measurer *measurer);

dp_status dp_measure(dp_measurer *measurer, const dp_image *photo, dp_animals *out, dp_error *err);

/* The same, after a stage that decodes the file. Free `photo` even after a failure. */
dp_status dp_measure_file(dp_measurer *measurer, const char *path, dp_image *photo, dp_animals *out,
                          dp_error *err);
void dp_animals_free(dp_animals *animals);

#endif
