/* Some tiles of one step, cut into tasks and spread over the team. */
#ifndef DP_JOB_H
#define DP_JOB_H

#include "engine/op.h"
#include "engine/team.h"

typedef struct dp_job {
    int index; /* of the step's node */
    const dp_step *step;
    const dp_rect *runs; /* of whole tiles, each one tile high */
    int run_count;
} dp_job;

/* What jobs run on. */
typedef struct {
    dp_team team;
    dp_kernel *const *kernels;
    char *scratch; /* `scratch_bytes` for each thread */
    size_t scratch_bytes;
    int *tiles_before; /* room for one more than the most runs in a job */
} dp_workshop;

void dp_job_run(const dp_job *job, dp_workshop *workshop);

/* The share of its step's output that the job covers. */
double dp_job_share(const dp_job *job);

#endif
