/* A bar chart: one bar for each row, named by its text, in a panel for each numeric column. */
#include <math.h>
#include <stdio.h>

#include "plot/plot.h"

enum { BARS_MAX = 50, PANELS_UNASKED = 3, PANEL_GAP = 28, PITCH_MIN = 15, PITCH_MAX = 36 };

struct bars {
    size_t rows[BARS_MAX], count;
    double pitch;
};

static double size_of(const struct sheet_column *column, size_t row)
{
    return isnan(column->numbers[row]) ? -1 : fabs(column->numbers[row]);
}

/* Picks all rows in input order, or if they are too many, the largest in descending order. */
static void rows_pick(struct plot *plot, struct bars *bars)
{
    const struct sheet_column *first = plot->y.columns[0];
    size_t rows = plot->sheet->row_count;
    for (size_t row = 0; row < rows; row++) {
        size_t at = bars->count;
        for (; rows > BARS_MAX && at && size_of(first, bars->rows[at - 1]) < size_of(first, row);
             at--)
            if (at < BARS_MAX)
                bars->rows[at] = bars->rows[at - 1];
        if (at < BARS_MAX)
            bars->rows[at] = row;
        bars->count = MIN(bars->count + 1, BARS_MAX);
    }
    if (rows > BARS_MAX)
        figure_note(&plot->figure, "These are the %d of %zu rows that have the largest %s.",
                    BARS_MAX, rows, first->name);
}

static void column_draw(struct plot *plot, const struct bars *bars, size_t index, struct box box)
{
    const struct sheet_column *column = plot->y.columns[index];
    struct axis values = plot_y_axis(plot, column->name), none = {.bare = true};
    values.log = values.log || plot->options->log_x;
    for (size_t i = 0; i < bars->count; i++)
        axis_include(&values, column->numbers[bars->rows[i]]);
    axis_include(&values, values.log ? values.low / 2 : 0);
    axis_pad(&values);
    panel_draw(&plot->figure, box, &values, &none);
    double base = values.log ? box.left : axis_place(&values, 0);
    for (size_t i = 0; i < bars->count; i++) {
        double value = column->numbers[bars->rows[i]], top = box.top + bars->pitch * (double)i;
        if (!axis_takes(&values, value)) {
            plot->unplaced++;
            continue;
        }
        char tip[32];
        snprintf(tip, sizeof tip, "%.15g", value);
        svg_tip_start(&plot->figure.elements, tip);
        svg_rect(&plot->figure.elements,
                 (struct box){base, top + 0.14 * bars->pitch, axis_place(&values, value),
                              top + 0.86 * bars->pitch},
                 colour_of_group(0));
        svg_tip_end(&plot->figure.elements);
    }
}

/* Draws the bars' names. Returns the x position at which the panels may begin. */
static double names_draw(struct plot *plot, const struct bars *bars, struct box area)
{
    double width = 0;
    for (size_t i = 0; i < bars->count; i++)
        width = fmax(width, svg_text_width(sheet_label(&plot->x, bars->rows[i], &plot->scratch)));
    width = fmin(width + 1, (area.right - area.left) / 3);
    for (size_t i = 0; i < bars->count; i++)
        svg_text(&plot->figure.elements, area.left + width,
                 area.top + bars->pitch * ((double)i + 0.5),
                 sheet_label(&plot->x, bars->rows[i], &plot->scratch),
                 (struct text_style){.anchor = ANCHOR_END, .room = width});
    return area.left + width + 8;
}

int bars_draw(struct plot *plot, struct error *error)
{
    struct column_choice names = plot->groups;
    if (plot->x.count)
        choice_add(&names, plot->x.columns[0]);
    if (!names.count)
        plot_take_labels(plot, &names);
    if (!names.count)
        choice_add(&names, plot->sheet->columns[0]);
    plot->x = names;
    plot_take_measures(plot, PANELS_UNASKED);
    if (!plot->y.count)
        return error_set(error, "there is no column of numbers to draw");

    struct bars bars = {0};
    rows_pick(plot, &bars);
    struct box area = figure_area(&plot->figure), box = panel_inside(area);
    double slots = (double)MAX(bars.count, 1);
    bars.pitch = fmin(fmax((box.bottom - box.top) / slots, PITCH_MIN), PITCH_MAX);
    plot->figure.height += box.top + bars.pitch * slots - box.bottom;
    box.bottom = box.top + bars.pitch * slots;
    double left = names_draw(plot, &bars, area);
    double pitch = (area.right - left + PANEL_GAP) / (double)plot->y.count;
    for (size_t i = 0; i < plot->y.count; i++) {
        box.left = left + pitch * (double)i;
        box.right = box.left + fmax(pitch - PANEL_GAP, 1);
        column_draw(plot, &bars, i, box);
    }
    buffer_printf(&plot->title, "%s by ", choice_names(&plot->y, &plot->scratch));
    buffer_put_text(&plot->title, choice_names(&plot->x, &plot->scratch));
    return 0;
}
