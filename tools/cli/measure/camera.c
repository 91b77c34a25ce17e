/* `decapod measure -`: rows for a camera's frames. */
#include "tools/cli/common/camera.h"
#include "tools/cli/measure/job.h"

static dp_status take_frame(void *verb, int index, dp_frame frame, const dp_error *trouble,
                            dp_error *err)
{
    cli_measure_job *job = verb;
    json_t *outcome = cli_measure_frame(job, job->setup.measurer, index, frame, trouble);
    dp_status status =
        outcome ? cli_write_outcome(job, index, frame, outcome, err) : dp_out_of_memory(err);
    json_decref(outcome);
    return status;
}

dp_status cli_measure_camera(void *verb, int index, dp_error *err)
{
    cli_measure_job *job = verb;
    cli_camera camera = {job->latest, job->live, job, index, take_frame};
    return cli_camera_follow(&camera, &job->tally.dropped, err);
}
