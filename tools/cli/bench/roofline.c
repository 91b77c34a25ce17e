/* A benchmark as a roofline: each step is a disc, as large as its share of the time, under the
 * lines that this CPU cannot pass. */
#include <math.h>
#include <string.h>

#include "engine/base/numbers.h"
#include "regress/markup.h"
#include "tools/cli/bench/report.h"
#include "tools/cli/common/output.h"

enum { LEFT = 70, TOP = 50, WIDTH = 620, HEIGHT = 420, DECADES = 3, LEAST_INTENSITY_POWER = -1 };
static const char *const COLOURS[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                      "#d55e00", "#56b4e9", "#888888"};

typedef struct {
    FILE *to;
    double ceiling; /* the power of ten at the top, in GFLOP/s */
    const char *kernels[DP_COUNT(COLOURS)];
} chart;

static double across(double intensity)
{
    return LEFT +
           WIDTH * fmin(fmax((log10(intensity) - LEAST_INTENSITY_POWER) / (DECADES + 1), 0), 1);
}

static double down(const chart *c, double rate)
{
    return TOP + HEIGHT * fmin(fmax((c->ceiling - log10(rate)) / DECADES, 0), 1);
}

static void draw_axes(const chart *c)
{
    for (int i = 0; i <= DECADES + 1; i++) {
        double intensity = pow(10, LEAST_INTENSITY_POWER + i), x = across(intensity);
        fprintf(c->to,
                "<path d='M%.0f %dv%d' stroke='#ddd'/><text x='%.0f' y='%d' "
                "text-anchor='middle'>%g</text>\n",
                x, TOP, HEIGHT, x, TOP + HEIGHT + 18, intensity);
    }
    for (int i = 0; i <= DECADES; i++) {
        double rate = pow(10, c->ceiling) / pow(10, i), y = down(c, rate);
        fprintf(c->to,
                "<path d='M%d %.0fh%d' stroke='#ddd'/><text x='%d' y='%.0f' "
                "text-anchor='end'>%g</text>\n",
                LEFT, y, WIDTH, LEFT - 8, y + 4, rate);
    }
    fprintf(c->to,
            "<text x='%d' y='%d' text-anchor='middle'>operations for each byte</text>\n"
            "<text transform='translate(18 %d) rotate(-90)' text-anchor='middle'>GFLOP/s really "
            "done</text>\n",
            LEFT + WIDTH / 2, TOP + HEIGHT + 40, TOP + HEIGHT / 2);
}

static void draw_roof(const chart *c, double peak, double bandwidth, const char *source)
{
    double start = fmax(pow(10, LEAST_INTENSITY_POWER), pow(10, c->ceiling - DECADES) / bandwidth);
    double x = across(start), y = down(c, start * bandwidth);
    fprintf(c->to,
            "<path d='M%.1f %.1fL%.1f %.1fH%d' fill='none' stroke='#222'/>\n"
            "<text transform='translate(%.0f %.0f) rotate(-42)'>%s, %.0f GB/s</text>\n",
            x, y, across(peak / bandwidth), down(c, peak), LEFT + WIDTH, x + 8, y - 14, source,
            bandwidth);
}

/* The kernels past the first few share the last colour. */
static const char *colour_of(chart *c, const char *kernel)
{
    int i = 0;
    while (i < DP_COUNT(COLOURS) - 1 && c->kernels[i] && strcmp(c->kernels[i], kernel) != 0)
        i++;
    c->kernels[i] = i < DP_COUNT(COLOURS) - 1 ? kernel : "others";
    return COLOURS[i];
}

static void draw_layer(chart *c, const cli_benchmark *found, const dp_layer_time *layer)
{
    dp_floor floor = dp_layer_floor(layer, &found->limits);
    fprintf(c->to, "<circle cx='%.1f' cy='%.1f' r='%.1f' fill='%s' fill-opacity='.6'><title>",
            across(floor.operations / layer->bytes), down(c, floor.operations / layer->ms / 1e6),
            2 + 28 * sqrt(layer->ms / found->layers_ms), colour_of(c, layer->kernel));
    dp_markup_write(c->to, layer->name);
    fprintf(c->to, ": %.3f ms, %.0f%% of its limit</title></circle>\n", layer->ms,
            100 * floor.ms / layer->ms);
}

void cli_bench_draw_roofline(const cli_benchmark *found, FILE *to)
{
    const dp_layer_time *layers = found->timings.layers, *end = layers + found->timings.layer_count;
    double peak = found->limits.flops / 1e6;
    for (const dp_layer_time *layer = layers; layer < end; layer++)
        peak = strcmp(layer->kernel, "int8") == 0 ? found->limits.int8_ops / 1e6 : peak;
    chart c = {to, .ceiling = ceil(log10(1.1 * peak))};
    fputs("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 860 530' font-family='sans-serif' "
          "font-size='13'>\n<rect width='860' height='530' fill='#fff'/>\n"
          "<text x='70' y='28' font-size='16'>",
          to);
    dp_markup_write(to, cli_file_name(found->subject));
    fprintf(to, ": %.3f ms, %s, %d thread%s</text>\n", found->timings.median_ms,
            dp_isa_name(found->timings.isa), found->timings.threads,
            found->timings.threads == 1 ? "" : "s");
    draw_axes(&c);
    draw_roof(&c, peak, found->limits.bytes[0] / 1e6, "cache");
    draw_roof(&c, peak, found->limits.bytes[DP_LIMIT_SIZES - 1] / 1e6, "memory");
    fprintf(to, "<text x='%d' y='%.0f' text-anchor='end'>peak, %.0f</text>\n", LEFT + WIDTH - 4,
            down(&c, peak) - 6, peak);
    for (const dp_layer_time *layer = layers; layer < end; layer++)
        if (layer->flops > 0 && layer->bytes > 0 && layer->ms > 0)
            draw_layer(&c, found, layer);
    for (int i = 0; i < DP_COUNT(COLOURS) && c.kernels[i]; i++)
        fprintf(
            to,
            "<rect x='%d' y='%d' width='12' height='12' fill='%s'/><text x='%d' y='%d'>%s</text>\n",
            LEFT + WIDTH + 20, TOP + 22 * i, COLOURS[i], LEFT + WIDTH + 38, TOP + 22 * i + 11,
            c.kernels[i]);
    fputs("</svg>\n", to);
}
