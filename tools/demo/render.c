/* Renders sample photos with known truth: images/, YOLO labels/, data.yaml and truth.csv. */
#include "tools/demo/render.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/numbers.h"
#include "geometry/photo/draw.h"

static const scenery *const SCENERIES[] = {
    &crayfish_scenes, &crab_scenes, &shrimp_scenes, &morph_scenes, &lobster_scenes,
};

static const char USAGE[] = "usage: render SPECIES FOLDER COUNT SEED [WIDTH HEIGHT]\n"
                            "  COUNT is 1 to 100000, SEED 0 or more, and a side 64 to 8192.\n";
enum { JPEG_QUALITY = 88, LONGEST_FOLDER = PATH_MAX - 256 };

typedef struct {
    const scenery *scenes;
    const char *folder;
    int count, seed, width, height;
} job;

static bool complain(const char *path)
{
    fprintf(stderr, "render: %s: %s\n", path, strerror(errno));
    return false;
}

FILE *create(const char *folder, const char *place, const char *name, const char *extension)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s.%s", folder, place, name, extension);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777); /* if that fails and matters, so does fopen */
    }
    FILE *file = fopen(path, "wb");
    if (!file)
        complain(path);
    return file;
}

bool finish(FILE *file)
{
    bool failed = file && ferror(file);
    return file && ((fclose(file) == 0 && !failed) || complain("cannot write"));
}

static bool save_photo(const shot *scene)
{
    const canvas *painted = &scene->photo;
    dp_image photo = {painted->width, painted->height, 3 * (size_t)painted->width, painted->rgb};
    FILE *file = create(scene->folder, "images", scene->name, "jpg");
    bool written = file && dp_image_write(&photo, JPEG_QUALITY, file, NULL) == DP_OK;
    return finish(file) && (written || complain(scene->name));
}

static bool render(const job *j, int index, char **truth)
{
    shot scene = {j->folder, j->seed, index, .random = {(uint64_t)j->seed << 32 | (uint64_t)index}};
    scene.random.state = dp_random_bits(&scene.random);
    snprintf(scene.name, sizeof scene.name, "rendered-%d-%03d", j->seed, index);
    size_t pixels = (size_t)j->width * j->height, truth_size;
    uint8_t *layers = calloc(5, pixels);
    if (!layers)
        return complain(scene.name);
    scene.photo = (canvas){j->width, j->height, layers, layers + 3 * pixels, layers + 4 * pixels};
    scene.label = create(j->folder, "labels", scene.name, "txt");
    scene.truth = open_memstream(truth, &truth_size);
    bool saved = scene.label && scene.truth && j->scenes->render(&scene) && save_photo(&scene);
    saved &= finish(scene.label);
    saved &= finish(scene.truth);
    free(layers);
    return saved;
}

static bool write_tables(const job *j, char *const *truths)
{
    FILE *file = create(j->folder, ".", "truth", "csv");
    if (!file)
        return false;
    fprintf(file, "%s\n", j->scenes->truth_header);
    for (int i = 0; i < j->count; i++)
        fputs(truths[i], file);
    if (!finish(file) || !(file = create(j->folder, ".", "data", "yaml")))
        return false;
    fprintf(file, "train: images\n%s", j->scenes->data_yaml);
    return finish(file);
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
    for (int i = 0; i < DP_COUNT(SCENERIES) && (argc == 5 || argc == 7); i++)
        if (strcmp(argv[1], SCENERIES[i]->name) == 0)
            *j = (job){SCENERIES[i], argv[2], .width = SCENERIES[i]->width, SCENERIES[i]->height};
    return j->scenes && *j->folder && strlen(j->folder) < LONGEST_FOLDER &&
           parse(argv[3], 1, 100000, &j->count) && parse(argv[4], 0, INT_MAX, &j->seed) &&
           (argc == 5 ||
            (parse(argv[5], 64, 8192, &j->width) && parse(argv[6], 64, 8192, &j->height)));
}

int main(int argc, char **argv)
{
    job j = {0};
    if (!parse_job(argc, argv, &j)) {
        fputs(USAGE, stderr);
        return 2;
    }
    char **truths = calloc(j.count, sizeof *truths);
    if (!truths)
        return !complain(j.folder);
    bool ok = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok)
    for (int i = 0; i < j.count; i++)
        ok = ok && render(&j, i, &truths[i]);
    ok = ok && write_tables(&j, truths);
    for (int i = 0; i < j.count; i++)
        free(truths[i]);
    free(truths);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
