/*
 * A histogram, from the lower edges of its bins and their counts, with an outline for each group.
 */
#include <math.h>

#include "plot/trace.h"

/* With no more bins than this in one histogram, each is a bar of its own. */
enum { BARS_MAX = 100 };

/* The least step between bins, for when the input does not say how wide they are. */
static double width_guess(const struct sheet *sheet, const struct sheet_column *bin)
{
    struct row_groups bins = sheet_group(sheet, &(struct column_choice){{bin}, 1});
    double width = INFINITY;
    for (size_t i = 1; i < bins.count; i++)
        width = fmin(width,
                     bin->numbers[group_first(&bins, i)] - bin->numbers[group_first(&bins, i - 1)]);
    groups_free(&bins);
    return isfinite(width) ? width : 1;
}

/* Rows of the same bin, as from several waves, add up. Returns how many could not be used. */
static size_t steps_add(struct trace *steps, const struct trace *bins, double width, bool apart)
{
    size_t unusable = 0;
    for (size_t i = 0; i < bins->count;) {
        double edge = bins->points[i].x, count = 0;
        do {
            bool usable = isfinite(edge) && isfinite(bins->points[i].y);
            count += usable ? bins->points[i].y : 0;
            unusable += !usable;
        } while (++i < bins->count && bins->points[i].x == edge);
        if (!isfinite(edge))
            continue;
        if (!apart && steps->count && edge - steps->points[steps->count - 1].x < width / 2)
            steps->count--;
        else
            trace_add(steps, edge, 0);
        trace_add(steps, edge, count);
        trace_add(steps, edge + width, count);
        trace_add(steps, edge + width, 0);
    }
    return unusable;
}

int histogram_draw(struct plot *plot, struct error *error)
{
    (void)error;
    const struct sheet *sheet = plot->sheet;
    const struct sheet_column *bin = sheet_numbers(sheet, "bin");
    const struct sheet_column *count = sheet_numbers(sheet, "count");
    choice_add(&plot->y, count);
    plot_take_groups_before(plot, bin);
    double width = plot->extras->bin_width > 0 ? plot->extras->bin_width : width_guess(sheet, bin);
    const char *binned = plot->extras->binned;

    struct stack stack = {.x = plot_x_axis(plot, binned ? binned : "bin")};
    struct panel *panel = stack_add(&stack, plot_y_axis(plot, "count"));
    axis_include(&panel->y, panel->y.log ? 0.7 : 0);
    struct row_groups groups = *plot_group(plot, &plot->groups);
    plot_group_keys(plot, SWATCH_LINE);
    for (size_t group = 0; group < groups.count; group++) {
        struct trace bins = {0};
        trace_add_group(&bins, &groups, group, bin, count);
        plot->unplaced += steps_add(panel_add(panel, TRACE_STEPS, group, groups.count), &bins,
                                    width, groups.count == 1 && bins.count <= BARS_MAX);
        free(bins.points);
    }
    for (size_t row = 0; row < sheet->row_count; row++)
        plot->unplaced += stack.x.log && bin->numbers[row] <= 0;
    stack_draw(plot, &stack);
    buffer_printf(&plot->title, "Histogram%s%s, in bins of %g", binned ? " of " : "",
                  binned ? binned : "", width);
    return 0;
}
