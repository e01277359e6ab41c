/* Peaks or centroids, numbered, over the density that they were found in if that is known. */
#include <math.h>

#include "plot/contour.h"
#include "plot/plot.h"

enum { LEVELS = 10, CROWD = 50, NUMBERED_IN_CROWD = 20, DRAWN_MAX = 20000 };

/* The lowest contour level, and sigma as a share of the panel's width if no bandwidth is known. */
static const double FAINTEST = 0.005, SMOOTHING_UNKNOWN = 0.01;

struct peak_map {
    struct plot *plot;
    const struct sheet_column *size;
    struct axis x, y;
    struct box box;
    struct point_set density; /* over x and y */
    double sigmas[2];         /* 0 if not known */
};

static double row_y(const struct plot *plot, size_t row)
{
    return plot->y.count ? plot->y.columns[0]->numbers[row] : 0;
}

/* A column's place among the coordinates, which follow the column density; or SIZE_MAX. */
static size_t coordinate_index(const struct plot *plot, const struct sheet_column *column)
{
    const struct sheet *sheet = plot->sheet;
    size_t first = sheet_index(sheet, sheet_column(sheet, "density")) + 1;
    size_t index = sheet_index(sheet, column);
    return index >= first && index - first < plot->extras->density.dimensions ? index - first
                                                                              : SIZE_MAX;
}

/* Takes the density from the records' state, or else from rows without a size, which are points. */
static void density_take(struct peak_map *map)
{
    const struct plot *plot = map->plot;
    const struct point_set *whole = &plot->extras->density;
    size_t x = coordinate_index(plot, plot->x.columns[0]);
    size_t y = plot->y.count ? coordinate_index(plot, plot->y.columns[0]) : x;
    map->density.dimensions = 2;
    if (whole->count && x != SIZE_MAX && y != SIZE_MAX) {
        map->sigmas[0] = plot->extras->sigmas[x];
        map->sigmas[1] = plot->extras->sigmas[y];
        for (size_t i = 0; i < whole->count; i++)
            point_set_add(&map->density,
                          (double[]){point_set_point(whole, i)[x], point_set_point(whole, i)[y]},
                          whole->weights[i]);
        return;
    }
    for (size_t row = 0; row < plot->sheet->row_count; row++)
        if (isnan(map->size->numbers[row]))
            point_set_add(&map->density,
                          (double[]){plot->x.columns[0]->numbers[row], row_y(plot, row)}, 1);
}

static void span_find(struct peak_map *map, struct axis *axis, const struct sheet_column *column,
                      size_t dimension)
{
    for (size_t row = 0; row < map->plot->sheet->row_count; row++)
        axis_include(axis, column->numbers[row]);
    for (size_t i = 0; i < map->density.count; i++) {
        double value = point_set_point(&map->density, i)[dimension];
        axis_include(axis, value);
        if (axis->log)
            axis_include(axis, value + map->sigmas[dimension]);
    }
    if (axis->log || map->sigmas[dimension] == 0)
        return;
    bool is_east = map->plot->on_earth && dimension == 0 && !axis->longitude && axis->low >= -180 &&
                   axis->high <= 180;
    axis->low = fmax(axis->low - map->sigmas[dimension], is_east ? -180 : -INFINITY);
    axis->high = fmin(axis->high + map->sigmas[dimension], is_east ? 180 : INFINITY);
    axis->fractional = true;
}

static double sigma_in_pixels(const struct peak_map *map, const struct axis *axis, size_t dimension)
{
    if (map->sigmas[dimension] > 0 && !axis->log)
        return map->sigmas[dimension] / (axis->high - axis->low) * fabs(axis->end - axis->start);
    /* A result without a bandwidth is smoothed more, the fewer points its records hold. */
    size_t held = map->plot->extras->bandwidth > 0 ? 0 : map->plot->extras->density.count;
    return fmax(SMOOTHING_UNKNOWN, held ? 0.15 / cbrt((double)held) : 0) *
           (map->box.right - map->box.left);
}

/* With one coordinate, the field's first row holds it all. */
static struct field_grid field_make(const struct peak_map *map)
{
    bool flat = !map->plot->y.count;
    struct field_grid field = field_new(map->box);
    for (size_t i = 0; i < map->density.count; i++) {
        const double *point = point_set_point(&map->density, i);
        field_add(&field, axis_place(&map->x, point[0]),
                  flat ? map->box.top : axis_place(&map->y, point[1]), map->density.weights[i]);
    }
    double up = flat ? 0 : sigma_in_pixels(map, &map->y, 1);
    bool round = map->plot->on_earth && map->plot->extras->geo;
    field_smooth(&field, round ? up : sigma_in_pixels(map, &map->x, 0), up);
    return field;
}

static void contours_draw(const struct peak_map *map, const struct field_grid *field)
{
    for (int level = 0; level < LEVELS; level++)
        field_fill(field, level ? (double)level / LEVELS : FAINTEST,
                   colour_of_share((level + 0.5) / LEVELS), &map->plot->figure.elements);
}

static void profile_draw(const struct peak_map *map, const struct field_grid *field)
{
    struct buffer *out = &map->plot->figure.elements;
    svg_path_start(out);
    svg_path_move(out, map->box.left, map->box.bottom);
    for (size_t pixel = 0; pixel <= (size_t)(map->box.right - map->box.left); pixel++) {
        double x = map->box.left + (double)pixel;
        svg_path_line(out, x, axis_place(&map->y, field_top_value(field, x)));
    }
    svg_path_line(out, map->box.right, map->box.bottom);
    svg_path_fill(out, colour_of_group(0), 0.45);
}

struct spot {
    size_t row;
    double x, y, radius;
};

/* A number goes to the upper right of its mark, or failing that to another corner. */
static void numbers_draw(struct plot *plot, const struct spot *spots, size_t count)
{
    struct column_choice number = {{sheet_column(plot->sheet, "peak")}, 1};
    for (const struct spot *spot = spots; spot < spots + MIN(count, LABELS_MAX); spot++) {
        const char *text = sheet_label(&number, spot->row, &plot->scratch);
        double across = 0.8 * spot->radius + svg_text_width(text) / 2 + 1, up = spot->radius + 4;
        for (int corner = 0; corner < 4; corner++)
            if (figure_label(&plot->figure, spot->x + (corner % 2 ? -across : across),
                             spot->y + (corner / 2 ? up : -up), text))
                break;
    }
}

/* Draws the peaks and returns their count. Without a density, a mark's area shows its size. */
static size_t marks_draw(const struct peak_map *map, const struct field_grid *field)
{
    struct plot *plot = map->plot;
    struct axis sizes = {0};
    size_t count = 0, drawn = 0;
    for (size_t row = 0; row < plot->sheet->row_count; row++) {
        axis_include(&sizes, map->size->numbers[row]);
        count += !isnan(map->size->numbers[row]);
    }
    struct spot *spots = memory_new(MIN(count, DRAWN_MAX), sizeof *spots);
    for (size_t row = 0; row < plot->sheet->row_count && drawn < DRAWN_MAX; row++) {
        double size = map->size->numbers[row], x = plot->x.columns[0]->numbers[row];
        double y = plot->y.count ? row_y(plot, row) : field ? 0 : size;
        if (isnan(size))
            continue;
        if (!axis_takes(&map->x, x) || !axis_takes(&map->y, y)) {
            plot->unplaced++;
            continue;
        }
        x = axis_place(&map->x, x);
        y = axis_place(&map->y, !plot->y.count && field ? field_top_value(field, x) : y);
        double radius = count > CROWD ? 2.5 : 4;
        if (!field && plot->y.count)
            radius = fmax(2.5 * radius * sqrt(fmin(fmax(size / sizes.high, 0), 1)), 1.5);
        spots[drawn++] = (struct spot){row, x, y, radius};
        svg_mark(&plot->figure.elements, MARK_CIRCLE, x, y, radius, colour_of_group(1));
    }
    numbers_draw(plot, spots, count > CROWD ? MIN(drawn, NUMBERED_IN_CROWD) : drawn);
    if (count > DRAWN_MAX)
        figure_note(&plot->figure, "Only the first %d peaks are drawn.", DRAWN_MAX);
    free(spots);
    return count;
}

static void axes_make(struct peak_map *map)
{
    struct plot *plot = map->plot;
    map->x = plot_x_axis(plot, plot->x.columns[0]->name);
    if (plot->on_earth && map->density.count)
        axis_set_longitudes(&map->x, map->density.coordinates, map->density.count, 2);
    else if (plot->on_earth)
        axis_set_longitudes(&map->x, plot->x.columns[0]->numbers, plot->sheet->row_count, 1);
    span_find(map, &map->x, plot->x.columns[0], 0);
    if (plot->y.count) {
        map->y = plot_y_axis(plot, plot->y.columns[0]->name);
        span_find(map, &map->y, plot->y.columns[0], 1);
    } else if (map->density.count) {
        map->y = plot_y_axis(plot, "density, as a share of the highest");
        map->y = (struct axis){map->y.title, .seen = true, .fractional = true, .high = 1.02};
    } else {
        map->y = plot_y_axis(plot, "size");
        span_find(map, &map->y, map->size, 1);
        axis_include(&map->y, 0);
    }
    bool shaded = map->density.count && plot->y.count;
    figure_key(&plot->figure, (struct key){.swatch = SWATCH_MARK, .colour = colour_of_group(1)},
               "%s", !shaded && plot->y.count ? "peak (area: size)" : "peak");
    if (shaded)
        plot->figure.shades =
            (struct axis){"relative density", .seen = true, .fractional = true, .high = 1};
}

int peaks_draw(struct plot *plot, struct error *error)
{
    static const char *const not_coordinates[] = {"peak", "size", "density", NULL};
    size_t latitude = sheet_index(plot->sheet, sheet_column(plot->sheet, "density")) + 1;
    if (plot->extras->geo && !plot->x.count && !plot->y.count &&
        latitude + 1 < plot->sheet->column_count) {
        choice_add(&plot->y, sheet_numbers(plot->sheet, plot->sheet->columns[latitude]->name));
        choice_add(&plot->x, plot->sheet->columns[latitude + 1]);
        plot->on_earth = true;
    }
    if (plot_take_coordinates(plot, not_coordinates, error) < 0)
        return -1;
    struct peak_map map = {.plot = plot, .size = sheet_numbers(plot->sheet, "size")};
    density_take(&map);
    axes_make(&map);
    map.box = plot_map(plot, &map.x, &map.y);
    struct field_grid field = {0};
    if (map.density.count) {
        field = field_make(&map);
        (plot->y.count ? contours_draw : profile_draw)(&map, &field);
    }
    size_t count = marks_draw(&map, field.values ? &field : NULL);
    buffer_printf(&plot->title, "%zu peak%s", count, count == 1 ? "" : "s");
    if (plot->extras->bandwidth > 0)
        buffer_printf(&plot->title, " at bandwidth %g%s", plot->extras->bandwidth,
                      plot->extras->geo ? " m" : "");
    free(field.values);
    point_set_free(&map.density);
    return 0;
}
