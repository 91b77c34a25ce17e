/* Renders the demo's sample photos, with their outlines as YOLO labels and their weights. */
#include <errno.h>
#include <limits.h>
#include <stb/stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/numbers.h"
#include "tools/demo/scene.h"

static const char USAGE[] =
    "usage: render FOLDER COUNT SEED [WIDTH HEIGHT]\n"
    "  COUNT is 1 to 100000 and SEED 0 or more. The size is 960 by 720 unless given: sides of\n"
    "  240 to 8192, and a height of at least 3/4 of the width, so that every animal fits.\n";

/* In the order of the network's classes: each view, straight and then curled. */
static const char *const POSES[POSE_COUNT] = {"upright-straight",     "upright-curled",
                                              "upside-down-straight", "upside-down-curled",
                                              "side-straight",        "side-curled"};
static const float BELT_WIDTH_MM = 240, BORDER_MM = 3;
static const double GRAMS_PER_CUBIC_MM = 2.85e-5; /* of the length cubed, at ordinary girth */
enum { JPEG_QUALITY = 88, HALF_COVERED = 128, NAME_SIZE = 64 };

typedef struct {
    const char *folder;
    int count, seed, width, height;
} job;

typedef struct {
    char name[NAME_SIZE];
    double weight_g, area_px;
} truth;

static bool complain(const char *path)
{
    fprintf(stderr, "render: %s: %s\n", path, strerror(errno));
    return false;
}

/* Opens FOLDER/PLACE/NAME.EXTENSION; `path` receives that, for messages. */
static FILE *create(const job *j, const char *place, const char *name, const char *extension,
                    char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s%s.%s", j->folder, place, name, extension);
    return fopen(path, "wb");
}

static bool finish(FILE *file, const char *path)
{
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || complain(path);
}

/* Mirrors, turns, scales and moves the figure to a random place wholly inside the frame. */
static void place(figure *animal, float length_px, float border, dp_random *random, const job *j)
{
    bool mirrored = dp_random_int(random, 0, 1);
    point turn = length_px * heading(dp_random_real(random, 0, 2 * M_PI));
    float left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY;
    for (plate *p = animal->plates; p < animal->plates + animal->count; p++) {
        p->radius *= length_px;
        point *ends[] = {&p->from, &p->to};
        for (int i = 0; i < 2; i++) {
            point end = *ends[i] = turn * (mirrored ? conjf(*ends[i]) : *ends[i]);
            left = fminf(left, crealf(end) - p->radius - border);
            top = fminf(top, cimagf(end) - p->radius - border);
            right = fmaxf(right, crealf(end) + p->radius + border);
            bottom = fmaxf(bottom, cimagf(end) + p->radius + border);
        }
    }
    float x = dp_random_real(random, -left, j->width - right);
    point shift = point_at(x, dp_random_real(random, -top, j->height - bottom));
    for (int i = 0; i < animal->count; i++) {
        animal->plates[i].from += shift;
        animal->plates[i].to += shift;
    }
}

/* Walks clockwise round the main body, which is clear of the frame, with a vertex wherever its
 * cover crosses one half between two pixels. Returns the polygon's area. */
static double write_outline(const canvas *photo, FILE *label)
{
    static const int DX[] = {0, 1, 0, -1}, DY[] = {-1, 0, 1, 0};
    const int width = photo->width, steps[] = {-width, 1, width, -1};
    const uint8_t *body = photo->body;
    int start = 0;
    while (body[start] < HALF_COVERED)
        start++;
    int at = start, outward = 0;
    double area = 0;
    double complex first = 0, previous = 0;
    do {
        int column = at % width, row = at / width;
        double reach = (body[at] - (HALF_COVERED - 0.5)) / (body[at] - body[at + steps[outward]]);
        double x = column + 0.5 + reach * DX[outward], y = row + 0.5 + reach * DY[outward];
        fprintf(label, " %.5f %.5f", x / width, y / photo->height);
        double complex vertex = x + y * I;
        if (first == 0)
            first = vertex;
        area += cimag(conj(previous) * (vertex - first)) / 2;
        previous = vertex - first;

        int onward = (outward + 1) % 4, next = at + steps[onward];
        if (body[next + steps[outward]] >= HALF_COVERED) {
            at = next + steps[outward];
            outward = (outward + 3) % 4;
        } else if (body[next] >= HALF_COVERED) {
            at = next;
        } else {
            outward = onward;
        }
    } while (at != start || outward != 0);
    return area;
}

static void write_bytes(void *file, void *bytes, int size)
{
    fwrite(bytes, 1, size, file);
}

static bool save(const job *j, const canvas *photo, int pose, truth *known)
{
    char path[PATH_MAX];
    FILE *file = create(j, "images/", known->name, "jpg", path);
    if (!file)
        return complain(path);
    stbi_write_jpg_to_func(write_bytes, file, j->width, j->height, 3, photo->rgb, JPEG_QUALITY);
    if (!finish(file, path))
        return false;
    file = create(j, "labels/", known->name, "txt", path);
    if (!file)
        return complain(path);
    fprintf(file, "%d", pose);
    known->area_px = write_outline(photo, file);
    fputc('\n', file);
    return finish(file, path);
}

/* Each photo has its own random numbers, so neither COUNT nor the threads can change it. */
static bool render(const job *j, int index, truth *known)
{
    dp_random random = {(uint64_t)j->seed << 32 | (uint64_t)index};
    random.state = dp_random_bits(&random);
    double length_mm = dp_random_real(&random, 72, 116);
    double girth = dp_random_real(&random, 0.93, 1.07);
    double scatter = dp_random_real(&random, 0.95, 1.05); /* a standard deviation of 2.9% */
    known->weight_g = GRAMS_PER_CUBIC_MM * pow(length_mm, 3) * girth * girth * scatter;
    snprintf(known->name, NAME_SIZE, "rendered-%d-%03d", j->seed, index);

    int pose = index % POSE_COUNT;
    float px_per_mm = j->width / BELT_WIDTH_MM;
    figure animal;
    build_crayfish((view)(pose / 2), pose % 2, girth, &random, &animal);
    place(&animal, length_mm * px_per_mm, BORDER_MM * px_per_mm, &random, j);

    size_t pixels = (size_t)j->width * j->height;
    uint8_t *layers = malloc(5 * pixels);
    if (!layers)
        return complain(known->name);
    canvas photo = {j->width, j->height, layers, layers + 3 * pixels, layers + 4 * pixels};
    paint_photo(&animal, px_per_mm, &random, &photo);
    bool saved = save(j, &photo, pose, known);
    free(layers);
    return saved;
}

static bool write_weights(const job *j, const truth *truths)
{
    char path[PATH_MAX];
    FILE *file = create(j, "", "weights", "csv", path);
    if (!file)
        return complain(path);
    fputs("image,pose,weight_g,true_area_px\n", file);
    for (int i = 0; i < j->count; i++)
        fprintf(file, "%s.jpg,%s,%.1f,%.1f\n", truths[i].name, POSES[i % POSE_COUNT],
                truths[i].weight_g, truths[i].area_px);
    return finish(file, path);
}

/* Makes FOLDER/PLACE and the folders above it. */
static bool make_folders(const job *j, const char *place)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/", j->folder, place);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return complain(path);
        *slash = '/';
    }
    return true;
}

static bool parse(const char *text, int low, int high, int *out)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    *out = value;
    return end != text && !*end && value >= low && value <= high;
}

static bool parse_job(int argc, char **argv, job *j)
{
    if (argc != 4 && argc != 6)
        return false;
    *j = (job){.folder = argv[1], .width = 960, .height = 720};
    if (argc == 6 && !(parse(argv[4], 240, 8192, &j->width) &&
                       parse(argv[5], dp_max(240, j->width * 3 / 4), 8192, &j->height)))
        return false;
    return *j->folder && strlen(j->folder) < PATH_MAX - 2 * NAME_SIZE &&
           parse(argv[2], 1, 100000, &j->count) && parse(argv[3], 0, INT_MAX, &j->seed);
}

int main(int argc, char **argv)
{
    job j;
    if (!parse_job(argc, argv, &j)) {
        fputs(USAGE, stderr);
        return 2;
    }
    truth *truths = calloc(j.count, sizeof *truths);
    bool ok =
        truths ? make_folders(&j, "images") && make_folders(&j, "labels") : complain(j.folder);
    if (ok) {
#pragma omp parallel for schedule(dynamic) reduction(&& : ok)
        for (int i = 0; i < j.count; i++)
            ok = ok && render(&j, i, &truths[i]);
    }
    ok = ok && write_weights(&j, truths);
    free(truths);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
