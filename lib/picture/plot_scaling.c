/* The results of scalability: its two metrics, and the fitted law, a curve a group. */
#include <math.h>

#include "picture/trace.h"

enum { LAW_POINTS = 200, LAW_SCALE_UNBOUNDED = 100 };

struct scaling {
    struct plot *plot;
    struct groups groups;
    struct stack stack;
    const struct sheet_column *scale;
    struct axis scales; /* their span */
};

/* A panel of one column, or NULL if there is no such column. */
static struct panel *metric_add(struct scaling *scaling, const char *name, const char *title)
{
    const struct sheet_column *column = sheet_numbers(scaling->plot->sheet, name);
    if (!column)
        return NULL;
    struct panel *panel = stack_add(&scaling->stack, plot_y_axis(scaling->plot, title));
    axis_include(&panel->y, 0);
    for (size_t group = 0; group < scaling->groups.count; group++)
        trace_add_group(panel_add(panel, TRACE_SERIES, group, scaling->groups.count),
                        &scaling->groups, group, scaling->scale, column);
    return panel;
}

/* A dashed line at 1, or at the scale itself. */
static void ideal_add(struct scaling *scaling, struct panel *panel, bool linear)
{
    if (!panel || !scaling->scales.seen)
        return;
    struct trace *trace = panel_add(panel, TRACE_DASHES, 0, 1);
    trace->colour = INK_SOFT;
    for (int i = 0; i <= LAW_POINTS; i++) {
        double share = (double)i / LAW_POINTS;
        double scale = scaling->scales.low * (1 - share) + scaling->scales.high * share;
        trace_add(trace, scale, linear ? scale : 1);
    }
    figure_key(&scaling->plot->figure, (struct key){.swatch = SWATCH_DASHES, .colour = INK_SOFT},
               "ideal");
}

static void metrics_add(struct scaling *scaling)
{
    struct axis *x = &scaling->stack.x;
    x->log =
        x->log || (scaling->scales.low > 0 && scaling->scales.high >= 32 * scaling->scales.low);
    x->doubling = true;
    plot_group_keys(scaling->plot, &scaling->groups, SWATCH_SERIES);
    struct panel *speedup = metric_add(scaling, "speedup", "speed-up");
    if (speedup) {
        speedup->y = (struct axis){speedup->y.title, speedup->y.log || x->log, .doubling = true};
        ideal_add(scaling, speedup, true);
        ideal_add(scaling, metric_add(scaling, "efficiency", "efficiency"), false);
    } else {
        ideal_add(scaling, metric_add(scaling, "psi", "scalability (psi)"), false);
        metric_add(scaling, "throughput", "throughput");
    }
    buffer_put_text(&scaling->plot->title, speedup ? "Speed-up" : "Scalability");
}

/* The key of something that every group has, in a colour of its own only if there is one group. */
static void common_key(struct scaling *scaling, enum swatch swatch, const char *text)
{
    bool one = scaling->groups.count == 1;
    unsigned colour =
        swatch == SWATCH_AREA ? (one ? 0xd1e6f1 : INK_GRID) : (one ? colour_of_group(0) : INK_SOFT);
    figure_key(&scaling->plot->figure, (struct key){.swatch = swatch, .colour = colour}, "%s",
               text);
}

static void band_add(struct scaling *scaling, struct panel *panel, size_t group)
{
    const struct sheet_column *low = sheet_numbers(scaling->plot->sheet, "predicted_low");
    const struct sheet_column *high = sheet_numbers(scaling->plot->sheet, "predicted_high");
    if (!low || !high)
        return;
    struct trace *band = panel_add(panel, TRACE_OUTLINE, group, scaling->groups.count), top = {0};
    trace_add_group(band, &scaling->groups, group, scaling->scale, low);
    trace_add_group(&top, &scaling->groups, group, scaling->scale, high);
    if (top.count && !isnan(top.points[0].y))
        common_key(scaling, SWATCH_AREA, "95% band");
    while (top.count--)
        trace_add(band, top.points[top.count].x, top.points[top.count].y);
    free(top.points);
}

static void predictions_add(struct scaling *scaling, struct panel *panel)
{
    const struct sheet *sheet = scaling->plot->sheet;
    const struct sheet_column *measured = sheet_numbers(sheet, "measured");
    const struct groups *groups = &scaling->groups;
    if (measured)
        common_key(scaling, SWATCH_MARK, "measured");
    common_key(scaling, SWATCH_LINE, "fit");
    for (size_t group = 0; group < groups->count; group++) {
        if (measured)
            trace_add_group(panel_add(panel, TRACE_MARKS, group, groups->count), groups, group,
                            scaling->scale, measured);
        bool single = groups->starts[group + 1] - groups->starts[group] == 1;
        trace_add_group(panel_add(panel, single ? TRACE_SERIES : TRACE_LINE, group, groups->count),
                        groups, group, scaling->scale, sheet_numbers(sheet, "predicted"));
    }
    for (size_t group = 0; group < groups->count; group++)
        band_add(scaling, panel, group);
}

static double law_throughput(const struct sheet *sheet, size_t row, double scale)
{
    double alpha = sheet_numbers(sheet, "alpha")->numbers[row];
    double beta = sheet_numbers(sheet, "beta")->numbers[row];
    return sheet_numbers(sheet, "gamma")->numbers[row] * scale /
           (1 + alpha * (scale - 1) + beta * scale * (scale - 1));
}

/* From the coefficients alone, out to twice the furthest peak. */
static void laws_add(struct scaling *scaling, struct panel *panel)
{
    const struct sheet *sheet = scaling->plot->sheet;
    const double *peaks = sheet_column(sheet, "peak")->numbers;
    struct axis span = {0};
    for (size_t row = 0; row < sheet->row_count; row++)
        axis_include(&span, peaks[row]);
    double end = span.seen ? fmax(2 * span.high, 2) : LAW_SCALE_UNBOUNDED;
    if (span.seen)
        common_key(scaling, SWATCH_MARK, "peak");
    for (size_t group = 0; group < scaling->groups.count; group++) {
        size_t row = group_first(&scaling->groups, group), count = scaling->groups.count;
        trace_add(panel_add(panel, TRACE_MARKS, group, count), peaks[row],
                  law_throughput(sheet, row, peaks[row]));
        struct trace *trace = panel_add(panel, TRACE_LINE, group, count);
        for (int i = 0; i <= LAW_POINTS; i++) {
            double scale = pow(end, (double)i / LAW_POINTS);
            trace_add(trace, scale, law_throughput(sheet, row, scale));
        }
    }
    if (sheet->row_count == 1)
        figure_note(&scaling->plot->figure, "alpha %.4g, beta %.4g, gamma %.4g",
                    sheet_numbers(sheet, "alpha")->numbers[0],
                    sheet_numbers(sheet, "beta")->numbers[0],
                    sheet_numbers(sheet, "gamma")->numbers[0]);
}

int scaling_draw(struct plot *plot, struct error *error)
{
    (void)error;
    const struct sheet *sheet = plot->sheet;
    struct scaling scaling = {.plot = plot,
                              .stack.x = plot_x_axis(plot, "scale"),
                              .scale = sheet_numbers(sheet, "scale")};
    plot_take_groups_before(plot, scaling.scale ? scaling.scale : sheet_numbers(sheet, "alpha"));
    scaling.groups = sheet_group(sheet, &plot->groups);
    for (size_t row = 0; scaling.scale && row < sheet->row_count; row++)
        axis_include(&scaling.scales, scaling.scale->numbers[row]);
    if (scaling.scale && !sheet_numbers(sheet, "predicted")) {
        metrics_add(&scaling);
    } else {
        struct panel *panel = stack_add(&scaling.stack, plot_y_axis(plot, "throughput"));
        axis_include(&panel->y, 0);
        axis_include(&scaling.stack.x, 0);
        plot_group_keys(plot, &scaling.groups, SWATCH_SERIES);
        (scaling.scale ? predictions_add : laws_add)(&scaling, panel);
        buffer_put_text(&plot->title, "Fit of the Universal Scalability Law");
    }
    groups_free(&scaling.groups);
    stack_draw(plot, &scaling.stack);
    return 0;
}
