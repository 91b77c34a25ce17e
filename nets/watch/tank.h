/* What a tank remembers from one frame to the next. All times are in milliseconds. */
#ifndef DP_WATCH_TANK_H
#define DP_WATCH_TANK_H

#include "geometry/photo/draw.h"
#include "nets/watch.h"

#define DP_MINUTE INT64_C(60000)
#define DP_HOUR (60 * DP_MINUTE)
#define DP_STRESS_WINDOW (6 * DP_HOUR)
#define DP_SURE_POINT 0.6 /* DeepLabCut's usual cut */

dp_colour dp_state_colour(dp_tank_state state);

/* Stages go by `elapsed`, the tank's own time, which never runs backwards whatever the frames'
 * clock does. */
typedef struct {
    int64_t frames, last, elapsed;
    int64_t leap;   /* a gap before the last frame, which passes once another frame bears it out */
    int64_t behind; /* how far a clock that lost its date was set back */
    int64_t older_run, last_older;
} dp_tank_clock;

typedef enum { DP_IN_STEP, DP_OLDER, DP_SET_BACK } dp_clock_verdict;

typedef struct {
    dp_clock_verdict verdict;
    int64_t span; /* since the frame before; 0 across a gap or a jump */
} dp_tick;

/* Moves the clock on to a frame, unless that is DP_OLDER. `note` says what is out of step. */
dp_tick dp_clock_follow(dp_tank_clock *clock, const dp_tank_frame *frame, int64_t longest_span,
                        dp_error *note);

typedef struct {
    int64_t observed, stressed;
} dp_stress;

/* Each frame stands for the nearer half of the span to either neighbour. */
typedef struct {
    dp_posture posture;
    int64_t from, to;
} dp_spell_of_posture;

enum { DP_HIP_SAMPLES = 10 };

typedef struct {
    int count;
    double gaps[DP_HIP_SAMPLES]; /* the oldest first */
} dp_hip_history;

typedef struct {
    dp_tank_clock clock;
    dp_tank_state state;
    dp_posture posture; /* in the last frame */
    int64_t entered;    /* this state, in the tank's time */
    int64_t since;      /* the same by the frames' clock */
    int64_t shell_run;  /* frames running that spoke for a shell or, once moulted, against it */
    int64_t shell_seen, hips_seen; /* last, in the tank's time */
    dp_hip_history hips;
} dp_tank;

/* The two halves of the span that ends at the tank's present time, in a frame with `posture`. */
void dp_halve_span(const dp_tank *tank, int64_t span, dp_posture posture,
                   dp_spell_of_posture halves[2]);

#endif
