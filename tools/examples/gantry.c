/* A capture program for `decapod watch lobster`: a simulated gantry over sixteen tanks, four by
 * four and 400 mm apart. It is run as `gantry NAME X Y Z` and prints a JPEG. A real one drives its
 * motors in `move_to` and reads its camera in `photograph`.
 *
 * The tanks live through the same day again and again, by the time in DECAPOD_TIME. If GANTRY_LOG
 * names a file, what was truly in each frame is added to it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "geometry/photo/draw.h"
#include "tools/demo/lobster.h"

enum { SIDE_TANKS = 4, PITCH_MM = 400, DAY = 86400, PIXELS = TANK_WIDTH * TANK_HEIGHT };

typedef struct {
    float from, to; /* hours, UTC */
} period;

typedef struct {
    float restlessness; /* the share of its ordinary time that it spends in the stress posture */
    period stress, moult, shell, hiding;
} story;

/* Two rows of tanks have a story. In the rest, nothing happens. */
static const story STORIES[SIDE_TANKS * SIDE_TANKS] = {
    {.restlessness = 0.1f},
    {0.1f, {0, 8}, {7, 8}, .shell = {8, 12}},     /* moults in the morning */
    {.restlessness = 0.4f},                       /* is restless, but never for long enough */
    {.shell = {5, 10}},                           /* moults with no warning */
    {.stress = {0, 4.5f}},                        /* is stressed for hours, and gets over it */
    {0.1f, {0, 12}, {7, 8}, .shell = {12, 15}},   /* casts its shell out of sight */
    {.stress = {0, 8}, .hiding = {1, 7}},         /* is stressed, but hardly seen */
    {0.1f, {8, 18}, {17, 18}, .shell = {18, 22}}, /* moults in the evening */
};

static bool during(period span, float hour)
{
    return hour >= span.from && hour < span.to;
}

/* Gives the tank that is under the camera there, or -1. */
static int move_to(double x, double y)
{
    double column = x / PITCH_MM, row = y / PITCH_MM;
    bool over_a_tank = column == floor(column) && row == floor(row) && fmin(column, row) >= 0 &&
                       fmax(column, row) < SIDE_TANKS;
    return over_a_tank ? (int)(row * SIDE_TANKS + column) : -1;
}

static void live(int tank, long long now, dp_random *random, lobster bodies[2])
{
    const story *day = &STORIES[tank];
    float hour = (float)((now % DAY + DAY) % DAY) / 3600;
    bool keeps_still = during(day->stress, hour);
    bool stressed = keeps_still || dp_random_real(random, 0, 1) < day->restlessness;
    bodies[0] = (lobster){stressed ? STRESSED : NORMAL, .in_front = tank % 3 != 0};
    bodies[0].own.state = keeps_still ? (uint64_t)tank : dp_random_bits(random);
    if (during(day->moult, hour)) /* it heaves */
        bodies[0].opening = 0.75f + 0.2f * cosf(20 * (hour - day->moult.from));
    if (during(day->hiding, hour))
        bodies[0].look = ABSENT;
    bodies[1] = (lobster){during(day->shell, hour) ? EXOSKELETON : ABSENT,
                          .in_front = !bodies[0].in_front, .own = {100 + tank}};
}

static bool photograph(int tank, long long now, lobster bodies[2])
{
    static uint8_t rgb[3 * PIXELS], shadow[PIXELS], body[PIXELS];
    dp_random random = {(uint64_t)now << 8 | (uint64_t)tank};
    live(tank, now, &random, bodies);
    paint_tank(bodies, 2, &random, &(canvas){TANK_WIDTH, TANK_HEIGHT, rgb, shadow, body});
    dp_image photo = {TANK_WIDTH, TANK_HEIGHT, 3 * (size_t)TANK_WIDTH, rgb};
    return dp_image_write(&photo, 88, stdout, NULL) == DP_OK;
}

int main(int argc, char **argv)
{
    int tank = argc == 5 ? move_to(strtod(argv[2], NULL), strtod(argv[3], NULL)) : -1;
    if (tank < 0) {
        fputs("usage: gantry NAME X Y Z, where X and Y are 0, 400, 800 or 1200\n", stderr);
        return 2;
    }
    const char *stated = getenv("DECAPOD_TIME"), *log_path = getenv("GANTRY_LOG");
    long long now = stated ? strtoll(stated, NULL, 10) : time(NULL);
    lobster bodies[2];
    bool printed = photograph(tank, now, bodies);
    FILE *log = log_path ? fopen(log_path, "a") : NULL;
    if (log) {
        bool seen = bodies[0].look != ABSENT;
        fprintf(log, "%s,%lld,%d,%d,%.4f\n", argv[1], now, seen ? 1 + (int)bodies[0].look : 0,
                bodies[1].look == EXOSKELETON, seen ? hip_gap(bodies) : 0);
        fclose(log);
    }
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
