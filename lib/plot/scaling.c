/* The results of scalability: its two metrics and the fitted law, with a curve for each group. */
#include <math.h>
#include <stdlib.h>

#include "plot/trace.h"

enum { LAW_POINTS = 200, LAW_SCALE_UNBOUNDED = 100, LAWS_NOTED_MAX = 4 };

struct scaling {
    struct plot *plot;
    struct row_groups groups;
    struct stack stack;
    const struct sheet_column *scale;
    struct axis scales; /* their span */
};

/* Adds a panel for one column. Returns NULL if there is no such column. */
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

/* Adds the ideal as a dashed line: at 1, or equal to the scale. */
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
    plot_group_keys(scaling->plot, SWATCH_SERIES);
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

/* Adds a legend key that applies to all groups. It is coloured only if there is one group. */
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

static bool law_is(struct scaling *scaling, const char *name)
{
    const struct sheet *sheet = scaling->plot->sheet;
    struct column_choice law = {{sheet_column(sheet, "law")}, 1};
    return law.columns[0] && sheet->row_count &&
           strcmp(sheet_label(&law, 0, &scaling->plot->scratch), name) == 0;
}

/* Adds the predictions as a line, which is dashed where they are extrapolated. */
static void fit_add(struct scaling *scaling, struct panel *panel, size_t group)
{
    const struct sheet *sheet = scaling->plot->sheet;
    const struct row_groups *groups = &scaling->groups;
    const struct sheet_column *beyond = sheet_numbers(sheet, "extrapolated");
    struct trace all = {0}, flags = {0};
    trace_add_group(&all, groups, group, scaling->scale, sheet_numbers(sheet, "predicted"));
    if (beyond)
        trace_add_group(&flags, groups, group, scaling->scale, beyond);
    bool *outside = memory_new(all.count + 2, sizeof *outside),
         some = false; /* of point i at i + 1 */
    for (size_t i = 0; flags.count == all.count && i < all.count; i++)
        some |= outside[i + 1] = flags.points[i].y > 0;
    struct trace *line =
        panel_add(panel, all.count == 1 ? TRACE_SERIES : TRACE_LINE, group, groups->count);
    for (size_t i = 0; i < all.count; i++)
        trace_add(line, all.points[i].x, outside[i + 1] && all.count > 1 ? NAN : all.points[i].y);
    if (some) {
        common_key(scaling, SWATCH_DASHES, "extrapolated");
        line = panel_add(panel, TRACE_DASHES, group, groups->count);
        for (size_t i = 0; i < all.count; i++)
            trace_add(line, all.points[i].x,
                      outside[i] || outside[i + 1] || outside[i + 2] ? all.points[i].y : NAN);
    }
    free(outside);
    free(all.points);
    free(flags.points);
}

static void predictions_add(struct scaling *scaling, struct panel *panel)
{
    const struct sheet *sheet = scaling->plot->sheet;
    const struct sheet_column *measured = sheet_numbers(sheet, "measured");
    const struct row_groups *groups = &scaling->groups;
    if (measured)
        common_key(scaling, SWATCH_MARK, "measured");
    common_key(scaling, SWATCH_LINE, "fit");
    for (size_t group = 0; group < groups->count; group++) {
        if (measured)
            trace_add_group(panel_add(panel, TRACE_MARKS, group, groups->count), groups, group,
                            scaling->scale, measured);
        fit_add(scaling, panel, group);
    }
    for (size_t group = 0; group < groups->count; group++)
        band_add(scaling, panel, group);
}

static double law_throughput(struct scaling *scaling, size_t row, double scale)
{
    const struct sheet *sheet = scaling->plot->sheet;
    double alpha = sheet_numbers(sheet, "alpha")->numbers[row];
    double beta = sheet_numbers(sheet, "beta")->numbers[row];
    double gamma = sheet_numbers(sheet, "gamma")->numbers[row];
    if (law_is(scaling, "gustafson"))
        return gamma * (scale - alpha * (scale - 1));
    return gamma * scale / (1 + alpha * (scale - 1) + beta * scale * (scale - 1));
}

/* Adds the pairs SCALE:THROUGHPUT that a fit lists. Returns the largest scale, or 0. */
static double measurements_add(struct scaling *scaling, struct panel *panel, size_t group)
{
    struct column_choice list = {{sheet_column(scaling->plot->sheet, "measurements")}, 1};
    if (!list.columns[0])
        return 0;
    common_key(scaling, SWATCH_MARK, "measured");
    struct trace *trace = panel_add(panel, TRACE_MARKS, group, scaling->groups.count);
    const char *at =
        sheet_label(&list, group_first(&scaling->groups, group), &scaling->plot->scratch);
    double largest = 0;
    for (char *end = NULL;; at = end) {
        double scale = strtod(at, &end);
        if (*end != ':')
            return largest;
        trace_add(trace, scale, strtod(end + 1, &end));
        largest = fmax(largest, scale);
    }
}

/* Draws a law out to `end`, dashed beyond the scales that were measured, and a line down from its
 * peak. */
static void law_add(struct scaling *scaling, struct panel *panel, size_t group, double peak,
                    double end)
{
    size_t row = group_first(&scaling->groups, group), count = scaling->groups.count;
    double measured = measurements_add(scaling, panel, group),
           solid = measured > 1 ? measured : end;
    if (measured > 0)
        end = fmax(fmin(end, 8 * measured), 1.5 * measured);
    struct trace *trace = panel_add(panel, TRACE_LINE, group, count);
    for (int i = 0; i <= LAW_POINTS; i++) {
        double scale = pow(solid, (double)i / LAW_POINTS);
        trace_add(trace, scale, law_throughput(scaling, row, scale));
    }
    if (solid < end) {
        common_key(scaling, SWATCH_DASHES, "extrapolated");
        trace = panel_add(panel, TRACE_DASHES, group, count);
        for (int i = 0; i <= LAW_POINTS; i++) {
            double scale = solid + (end - solid) * i / LAW_POINTS;
            trace_add(trace, scale, law_throughput(scaling, row, scale));
        }
    }
    if (!(peak <= end))
        return;
    figure_key(&scaling->plot->figure, (struct key){.swatch = SWATCH_LINE, .colour = INK_FAINT},
               "peak");
    trace = panel_add(panel, TRACE_LINE, group, count);
    trace->colour = INK_FAINT;
    trace_add(trace, peak, 0);
    trace_add(trace, peak, law_throughput(scaling, row, peak));
}

/* Draws each law from its coefficients, out to twice the furthest peak. */
static void laws_add(struct scaling *scaling, struct panel *panel)
{
    const struct sheet *sheet = scaling->plot->sheet;
    const double *peaks = sheet_column(sheet, "peak")->numbers;
    struct axis span = {0};
    for (size_t row = 0; peaks && row < sheet->row_count; row++)
        axis_include(&span, peaks[row]);
    double unbounded = sheet_column(sheet, "measurements") ? 2 : LAW_SCALE_UNBOUNDED;
    for (size_t group = 0; group < scaling->groups.count; group++)
        law_add(scaling, panel, group, peaks ? peaks[group_first(&scaling->groups, group)] : NAN,
                span.seen ? fmax(2 * span.high, 2) : unbounded);
    for (size_t row = 0; sheet->row_count <= LAWS_NOTED_MAX && row < sheet->row_count; row++)
        figure_note(&scaling->plot->figure, "%s%salpha %.4g, beta %.4g, gamma %.4g",
                    sheet_label(&scaling->plot->groups, row, &scaling->plot->scratch),
                    scaling->plot->groups.count ? ": " : "",
                    sheet_numbers(sheet, "alpha")->numbers[row],
                    sheet_numbers(sheet, "beta")->numbers[row],
                    sheet_numbers(sheet, "gamma")->numbers[row]);
}

int scaling_draw(struct plot *plot, struct error *error)
{
    (void)error;
    const struct sheet *sheet = plot->sheet;
    struct scaling scaling = {.plot = plot,
                              .stack.x = plot_x_axis(plot, "scale"),
                              .scale = sheet_numbers(sheet, "scale")};
    plot_take_groups_before(plot, scaling.scale ? scaling.scale : sheet_numbers(sheet, "alpha"));
    scaling.groups = *plot_group(plot, &plot->groups);
    for (size_t row = 0; scaling.scale && row < sheet->row_count; row++)
        axis_include(&scaling.scales, scaling.scale->numbers[row]);
    if (scaling.scale && !sheet_numbers(sheet, "predicted")) {
        metrics_add(&scaling);
    } else {
        struct panel *panel = stack_add(&scaling.stack, plot_y_axis(plot, "throughput"));
        axis_include(&panel->y, 0);
        axis_include(&scaling.stack.x, 0);
        plot_group_keys(plot, SWATCH_SERIES);
        (scaling.scale ? predictions_add : laws_add)(&scaling, panel);
        buffer_put_text(&plot->title, law_is(&scaling, "amdahl") ? "Fit of Amdahl's law"
                                      : law_is(&scaling, "gustafson")
                                          ? "Fit of Gustafson's law"
                                          : "Fit of the Universal Scalability Law");
    }
    stack_draw(plot, &scaling.stack);
    return 0;
}
