/* A rendered crayfish is a stack of shaded plates: crayfish.c lays them out, paint.c draws them. */
#ifndef DP_DEMO_SCENE_H
#define DP_DEMO_SCENE_H

#include <complex.h>
#include <math.h>
#include <stdbool.h>

#include "engine/base/random.h"

typedef float complex point; /* so that a product turns and scales */

typedef struct {
    float red, green, blue;
} colour;

typedef enum { OVAL, BLUNT, ROD } plate_shape; /* ever squarer ends */

typedef struct {
    point from, to;
    float radius; /* half the width at the middle */
    float flare;  /* the share by which it is wider at `to` and narrower at `from` */
    plate_shape shape;
    colour tint;
    bool warty;
    bool main_body; /* what the label outlines: no leg, claw or antenna */
} plate;

typedef enum { BACK, BELLY, SIDE } view;
enum { POSE_COUNT = 6, MAX_PLATES = 192 };

typedef struct {
    plate plates[MAX_PLATES]; /* lowest first */
    int count;
} figure;

typedef struct {
    int width, height;
    uint8_t *rgb;
    uint8_t *shadow;
    uint8_t *body; /* how much of each pixel the main body covers */
} canvas;

static inline point point_at(float x, float y)
{
    return x + y * I;
}

static inline point heading(float angle)
{
    return point_at(cosf(angle), sinf(angle));
}

/* An animal one unit long when straight, facing +x. An ordinary `girth` is 1. */
void build_crayfish(view seen, bool curled, float girth, dp_random *random, figure *out);

/* Fills all three layers, for a figure whose units are pixels. */
void paint_photo(const figure *animal, float px_per_mm, dp_random *random, canvas *photo);

#endif
