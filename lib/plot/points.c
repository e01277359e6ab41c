/* Points, coloured by their peak or group. Where several fall on one spot, one is drawn. */
#include <math.h>

#include "base/hash.h"
#include "plot/plot.h"

enum { MARKED_MAX = 300, DOTS_IN_PATH = 2000 };

struct scatter {
    struct plot *plot;
    struct row_groups groups;
    struct axis x, y;
    struct box box;
    bool by_peak;
    size_t strays; /* 1 if the first group is that of the points without a peak */
};

static unsigned group_colour(const struct scatter *scatter, size_t group)
{
    if (!scatter->by_peak)
        return plot_group_colour(group, scatter->groups.count);
    return group < scatter->strays ? INK_FAINT : colour_of_group(group - scatter->strays);
}

/* Points with one coordinate are spread over the height of the panel, so that they show. */
static bool point_place(const struct scatter *scatter, size_t row, double *x, double *y)
{
    const struct plot *plot = scatter->plot;
    uint64_t seed = row;
    double across = plot->x.columns[0]->numbers[row];
    double up = plot->y.count ? plot->y.columns[0]->numbers[row] : random_unit(&seed);
    if (!axis_takes(&scatter->x, across) || !axis_takes(&scatter->y, up))
        return false;
    *x = axis_place(&scatter->x, across);
    *y = axis_place(&scatter->y, up);
    return true;
}

static void marks_draw(struct scatter *scatter)
{
    const struct row_groups *groups = &scatter->groups;
    for (size_t group = 0; group < groups->count; group++)
        for (size_t i = groups->starts[group]; i < groups->starts[group + 1]; i++) {
            double x, y;
            if (point_place(scatter, groups->rows[i], &x, &y))
                svg_mark(&scatter->plot->figure.elements, group % MARK_SHAPES, x, y, 3.3,
                         group_colour(scatter, group));
        }
}

/* For each spot of a grid over the panel, the row that is drawn there, plus one. */
struct spots {
    double size;
    size_t columns;
    size_t *rows;
};

static size_t *spot_of(const struct scatter *scatter, const struct spots *spots, size_t row,
                       double *x, double *y)
{
    if (!point_place(scatter, row, x, y))
        return NULL;
    return &spots->rows[(size_t)(fmax(*y - scatter->box.top, 0) / spots->size) * spots->columns +
                        (size_t)(fmax(*x - scatter->box.left, 0) / spots->size)];
}

static void group_dots_draw(const struct scatter *scatter, const struct spots *spots, size_t group,
                            double diameter)
{
    struct buffer *out = &scatter->plot->figure.elements;
    const struct row_groups *groups = &scatter->groups;
    size_t dots = 0;
    for (size_t i = groups->starts[group], end = groups->starts[group + 1]; i < end; i++) {
        double x, y;
        const size_t *spot = spot_of(scatter, spots, groups->rows[i], &x, &y);
        if (spot && *spot == groups->rows[i] + 1) {
            if (dots++ == 0)
                svg_path_start(out);
            svg_path_dot(out, x, y);
        }
        if (dots == DOTS_IN_PATH || (dots && i + 1 == end)) {
            svg_path_stroke(out, group_colour(scatter, group), diameter, false);
            dots = 0;
        }
    }
}

/* A spot goes to one of its rows at random, so that no group hides another that it overlaps. */
static void dots_draw(const struct scatter *scatter)
{
    size_t rows = scatter->plot->sheet->row_count;
    double diameter = rows < 3000 ? 4 : rows < 30000 ? 2.8 : 2.2;
    struct spots spots = {.size = 1.5};
    spots.columns = (size_t)((scatter->box.right - scatter->box.left) / spots.size) + 2;
    size_t lines = (size_t)((scatter->box.bottom - scatter->box.top) / spots.size) + 2;
    spots.rows = memory_new(lines * spots.columns, sizeof(size_t));
    for (size_t row = 0; row < rows; row++) {
        double x, y;
        size_t *spot = spot_of(scatter, &spots, row, &x, &y);
        if (spot && (!*spot || hash_mix(row + 1) < hash_mix(*spot)))
            *spot = row + 1;
    }
    for (size_t group = 0; group < scatter->groups.count; group++)
        group_dots_draw(scatter, &spots, group, diameter);
    free(spots.rows);
}

/* Writes each peak's number at the middle of its points. */
static void names_draw(const struct scatter *scatter)
{
    struct plot *plot = scatter->plot;
    const struct row_groups *groups = &scatter->groups;
    for (size_t group = scatter->strays; group < MIN(groups->count, LABELS_MAX); group++) {
        double x_sum = 0, y_sum = 0, count = 0, x, y;
        for (size_t i = groups->starts[group]; i < groups->starts[group + 1]; i++)
            if (point_place(scatter, groups->rows[i], &x, &y)) {
                x_sum += x;
                y_sum += y;
                count++;
            }
        const char *name = sheet_label(&plot->groups, group_first(groups, group), &plot->scratch);
        if (count > 0)
            figure_label(&plot->figure, x_sum / count, y_sum / count - (count < 20 ? 11 : 0), name);
    }
}

static void groups_take(struct scatter *scatter)
{
    struct plot *plot = scatter->plot;
    const struct sheet_column *peak = sheet_numbers(plot->sheet, "peak");
    scatter->by_peak =
        peak && (!plot->groups.count || plot->groups.columns[0] == peak) && plot->groups.count <= 1;
    if (scatter->by_peak)
        plot->groups = (struct column_choice){{peak}, 1};
    else if (!plot->groups.count)
        plot_take_labels(plot, &plot->groups);
    scatter->groups = *plot_group(plot, &plot->groups);
    scatter->strays = scatter->by_peak && scatter->groups.count &&
                      peak->numbers[group_first(&scatter->groups, 0)] < 0;
}

static void titles_put(const struct scatter *scatter)
{
    struct plot *plot = scatter->plot;
    size_t rows = plot->sheet->row_count, peaks = scatter->groups.count - scatter->strays;
    buffer_printf(&plot->title, "%zu point%s", rows, rows == 1 ? "" : "s");
    if (!scatter->by_peak) {
        plot_group_keys(plot, SWATCH_MARK);
        return;
    }
    buffer_printf(&plot->title, " of %zu peak%s", peaks, peaks == 1 ? "" : "s");
    if (scatter->strays)
        figure_key(&plot->figure, (struct key){.swatch = SWATCH_MARK, .colour = INK_FAINT},
                   "no peak (%zu)", scatter->groups.starts[1]);
    if (peaks > PALETTE_SIZE)
        figure_note(&plot->figure, "Colours repeat after %d peaks.", PALETTE_SIZE);
}

int points_draw(struct plot *plot, struct error *error)
{
    struct scatter scatter = {.plot = plot};
    groups_take(&scatter);
    if (plot_take_coordinates(plot, (const char *const[]){"peak", NULL}, error) < 0)
        return -1;
    titles_put(&scatter);
    scatter.x = plot_x_axis(plot, plot->x.columns[0]->name);
    scatter.x.clock = plot_is_clock(plot->sheet, plot->x.columns[0]);
    if (plot->on_earth)
        axis_set_longitudes(&scatter.x, plot->x.columns[0]->numbers, plot->sheet->row_count, 1);
    scatter.y = plot->y.count ? plot_y_axis(plot, plot->y.columns[0]->name)
                              : (struct axis){.bare = true, .seen = true, .low = -0.5, .high = 1.5};
    for (size_t row = 0; row < plot->sheet->row_count; row++) {
        double x = plot->x.columns[0]->numbers[row];
        double y = plot->y.count ? plot->y.columns[0]->numbers[row] : 0;
        axis_include(&scatter.x, x);
        axis_include(&scatter.y, y);
        plot->unplaced += !axis_takes(&scatter.x, x) || !axis_takes(&scatter.y, y);
    }
    scatter.box = plot_map(plot, &scatter.x, &scatter.y);
    if (plot->sheet->row_count <= MARKED_MAX)
        marks_draw(&scatter);
    else
        dots_draw(&scatter);
    if (scatter.by_peak)
        names_draw(&scatter);
    return 0;
}
