/* What an audit saw, stage by stage and step by step; its file; and how two of them differ. */
#ifndef DP_RECORD_H
#define DP_RECORD_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "engine/base/status.h"
#include "weights/array.h"

enum { DP_RECORD_FORMAT = 1, DP_PYTORCH_ARITHMETIC = 0 };

/* One element of a step's output, numbered in PyTorch's order, beside what it should be. */
typedef struct {
    size_t element;
    double value, expected, error, bound;
} dp_deviation;

/* A step against the fp64 reference. */
typedef struct {
    double low, high;      /* of its finite values */
    dp_deviation largest;  /* the largest error */
    dp_deviation tightest; /* the error that is the largest share of its bound */
    double used;           /* that share; above 1, the step is out of bound */
    double drift;          /* the largest distance from a run that is fp64 throughout */
    size_t nans, infinities, denormals;
} dp_step_check;

typedef enum {
    DP_NOT_COMPARED, /* other pixels were computed, or there is nothing to go by */
    DP_SAME_BITS,
    DP_WITHIN_BOUND, /* across versions of the arithmetic, or against PyTorch */
    DP_DIFFERENT,
} dp_outcome;

typedef struct {
    const char *name, *modules, *op, *algorithm;
    uint64_t form, weights; /* hashes of its attributes and of its weights */
    double share;           /* of its pixels that were computed */
    bool hashed;            /* not so a view, a constant, or a step that never ran */
    uint64_t hash, region;  /* of the computed values, and of where they lie; 0 for everywhere */
    dp_array tensor;        /* has values only if they were kept; NaN where not computed */
    dp_step_check check;

    /* Set by dp_record_compare. */
    dp_outcome outcome;
    bool other_weights, located;
    dp_deviation difference; /* if located: the first element that differs, or else the largest */
} dp_audited_step;

typedef struct dp_audited_note {
    const char *name, *text; /* no text for a number */
    double number;
    const struct dp_audited_note *recorded; /* set by dp_record_compare, if that one differs */
} dp_audited_note;

typedef struct {
    const char *name;
    int photo;         /* counted from 1 by dp_audit_photo */
    const char *label; /* the photo's */
    int animal;        /* counted from 1; 0 for the whole photo */
    uint64_t hash;
    dp_audited_note *notes;
    int note_count;

    /* For the stage "network". Its steps include those that later stages asked for. */
    int run; /* counted from 1 */
    const char *model;
    dp_audited_step *steps;
    int step_count;

    /* Set by dp_record_compare. */
    dp_outcome outcome;
    bool unmatched;
} dp_audited_stage;

typedef struct {
    const char *source; /* the program that made it */
    int arithmetic;
    double tolerance; /* for other arithmetic, as a share of a step's largest value */
    bool checked, has_tensors;
    dp_audited_stage *stages;
    int stage_count;
    struct dp_record_store *store;
} dp_record;

/* `step` is NULL where the stage itself is meant, and both are where nothing was found. */
typedef struct {
    const dp_audited_stage *stage;
    const dp_audited_step *step;
} dp_finding;

dp_finding dp_record_first_out_of_bound(const dp_record *record);
dp_finding dp_record_first_nan(const dp_record *record);

/* Writes a safetensors file. Its tensors are named runR.stepS.MODULE. */
dp_status dp_record_write(const dp_record *record, bool with_tensors, FILE *to, dp_error *err);
dp_status dp_record_open(const char *path, dp_record **out, dp_error *err);
void dp_record_free(dp_record *record);

/* The converter's records hold the inputs that PyTorch was given. The values stay the record's. */
bool dp_record_input(const dp_record *record, int index, dp_array *out);

/* Sets the outcomes in `ours`, and finds the first difference: in `ours`, or a stage that only
 * `recorded` has. Fails if that is of another graph. Keep both while the outcomes are in use. */
dp_status dp_record_compare(dp_record *ours, const dp_record *recorded, dp_finding *first,
                            dp_error *err);

#endif
