/*
 * Line charts of columns against x, with a line for each group: for waves and other ordered rows.
 */
#include <math.h>

#include "plot/trace.h"

enum { PANELS_UNASKED = 6 };

static void x_take(struct plot *plot)
{
    if (!plot->x.count)
        choice_add(&plot->x, sheet_numbers(plot->sheet, "wave"));
    struct column_choice measures = {0};
    for (size_t i = 0; i < plot->sheet->column_count; i++)
        if (plot_is_measure(plot, plot->sheet->columns[i]))
            choice_add(&measures, plot->sheet->columns[i]);
    if (plot->x.count || measures.count <= !plot->y.count)
        return;
    size_t clock = 0;
    while (clock < measures.count && !plot_is_clock(plot->sheet, measures.columns[clock]))
        clock++;
    choice_add(&plot->x, measures.columns[clock < measures.count ? clock : 0]);
}

/* Whether the values form a geometric progression, as in a sweep of bandwidths. */
static bool column_is_geometric(const struct sheet *sheet, const struct sheet_column *column)
{
    const double *values = column->numbers;
    size_t rows = sheet->row_count;
    for (size_t row = 2; row < rows; row++)
        if (!(fabs(values[row] / values[row - 1] / (values[1] / values[0]) - 1) < 0.03))
            return false;
    return rows > 3 && values[0] > 0 && values[1] > 0 && values[rows - 1] >= 10 * values[0];
}

/* Draws the columns that the user listed in one panel, for comparison. */
static void columns_overlay(struct plot *plot, struct stack *stack, const struct row_groups *all)
{
    struct panel *panel = stack_add(stack, plot_y_axis(plot, NULL));
    for (size_t i = 0; i < plot->y.count; i++) {
        struct trace *trace = panel_add(panel, TRACE_SERIES, i, 1);
        if (all->count)
            trace_add_group(trace, all, 0, plot->x.columns[0], plot->y.columns[i]);
        figure_key(&plot->figure, (struct key){SWATCH_SERIES, trace->colour, trace->mark, NULL},
                   "%s", plot->y.columns[i]->name);
    }
}

static void columns_stack(struct plot *plot, struct stack *stack, const struct row_groups *groups)
{
    plot_group_keys(plot, SWATCH_SERIES);
    for (size_t i = 0; i < plot->y.count; i++) {
        struct panel *panel = stack_add(stack, plot_y_axis(plot, plot->y.columns[i]->name));
        for (size_t group = 0; group < groups->count; group++)
            trace_add_group(panel_add(panel, TRACE_SERIES, group, groups->count), groups, group,
                            plot->x.columns[0], plot->y.columns[i]);
    }
}

/* Adds a note if the waves covered different numbers of leaves. */
static void coverage_note(struct plot *plot)
{
    const struct sheet_column *leaves = sheet_numbers(plot->sheet, "leaves");
    struct axis span = {0};
    for (size_t row = 0; leaves && row < plot->sheet->row_count; row++)
        axis_include(&span, leaves->numbers[row]);
    if (span.low < span.high && choice_has(&plot->x, sheet_numbers(plot->sheet, "wave")))
        figure_note(&plot->figure, "The waves cover from %.0f to %.0f leaves.", span.low,
                    span.high);
}

int lines_draw(struct plot *plot, struct error *error)
{
    if (!plot->groups.count)
        plot_take_labels(plot, &plot->groups);
    bool overlay = plot->y.count > 1 && !plot->groups.count;
    x_take(plot);
    plot_take_measures(plot, PANELS_UNASKED);
    const struct sheet_column *x = plot->x.columns[0];
    if (!plot->y.count || (x && !x->numbers))
        return error_set(error, "there are no columns of numbers to draw against each other");

    struct stack stack = {.x = plot_x_axis(plot, x ? x->name : "row")};
    stack.x.clock = x && plot_is_clock(plot->sheet, x);
    stack.x.log = stack.x.log || (x && column_is_geometric(plot->sheet, x));
    struct row_groups groups = *plot_group(plot, &plot->groups);
    (overlay ? columns_overlay : columns_stack)(plot, &stack, &groups);
    stack_draw(plot, &stack);
    coverage_note(plot);
    buffer_printf(&plot->title, "%s by %s", choice_names(&plot->y, &plot->scratch),
                  x ? x->name : "row");
    return 0;
}
