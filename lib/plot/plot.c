/* Pictures of results: which kind suits a sheet, and the choices that the kinds share. */
#include "plot/plot.h"

#include <math.h>

#include "plot/decisions.h"

/* With more rows than this, a group column of numbers is an axis. */
enum { BARS_OF_NUMBERS_MAX = 30 };

static bool suits_tree(const struct sheet *sheet)
{
    return sheet_column(sheet, "host") && sheet_column(sheet, "parent");
}

static bool suits_placement(const struct sheet *sheet)
{
    return sheet_column(sheet, "node") && sheet_numbers(sheet, "node_load");
}

static bool suits_scaling(const struct sheet *sheet)
{
    if (sheet_numbers(sheet, "scale"))
        return sheet_numbers(sheet, "psi") || sheet_numbers(sheet, "speedup") ||
               sheet_numbers(sheet, "predicted");
    return sheet_numbers(sheet, "alpha") && sheet_numbers(sheet, "beta") &&
           sheet_numbers(sheet, "gamma") && sheet_column(sheet, "peak");
}

/* Labelled points may have a column size too, but there the column peak follows it. */
static bool suits_peaks(const struct sheet *sheet)
{
    const struct sheet_column *size = sheet_numbers(sheet, "size");
    return size && sheet_index(sheet, sheet_numbers(sheet, "peak")) < sheet_index(sheet, size);
}

static bool suits_histogram(const struct sheet *sheet)
{
    return sheet_numbers(sheet, "bin") && sheet_numbers(sheet, "count");
}

/* In the order in which they are tried. Those without a test can draw any sheet. */
enum { KIND_POINTS = 6, KIND_LINES, KIND_BARS };
static const struct plot_kind kinds[] = {
    {"decisions", "that tbon-predict --export nodes writes", decisions_suit, decisions_draw},
    {"tree", "host and parent", suits_tree, tree_draw},
    {"placement", "node and node_load", suits_placement, placement_draw},
    {"scaling", "that scalability writes", suits_scaling, scaling_draw},
    {"peaks", "peak and size, in that order", suits_peaks, peaks_draw},
    {"hist", "bin and count", suits_histogram, histogram_draw},
    [KIND_POINTS] = {"points", NULL, NULL, points_draw},
    [KIND_LINES] = {"lines", NULL, NULL, lines_draw},
    [KIND_BARS] = {"bars", NULL, NULL, bars_draw},
};

const struct plot_kind *plot_kind_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcasecmp(name, kinds[i].name) == 0)
            return &kinds[i];
    return NULL;
}

static bool name_is_among(const char *name, const char *const *names)
{
    for (; *names; names++)
        if (strcasecmp(name, *names) == 0)
            return true;
    return false;
}

bool plot_is_measure(const struct plot *plot, const struct sheet_column *column)
{
    static const char *const counters[] = {"wave", "leaves", "_rank", "id",
                                           "pid",  "index",  "",      NULL};
    return column->numbers && !name_is_among(column->name, counters) &&
           !choice_has(&plot->x, column) && !choice_has(&plot->y, column) &&
           !choice_has(&plot->groups, column);
}

bool plot_is_clock(const struct sheet *sheet, const struct sheet_column *column)
{
    static const char *const names[] = {"t", "ts", "epoch", "when", NULL};
    if (column->values.type == COLUMN_TEXT)
        return column->numbers != NULL;
    for (size_t row = 0; row < sheet->row_count; row++)
        if (column->numbers[row] < 1e8 || column->numbers[row] > 1e10)
            return false;
    return sheet->row_count &&
           (strcasestr(column->name, "time") || strcasestr(column->name, "date") ||
            name_is_among(column->name, names));
}

void plot_take_measures(struct plot *plot, size_t most)
{
    if (plot->y.count)
        return;
    struct column_choice rest = {0};
    for (size_t i = 0; i < plot->sheet->column_count; i++)
        if (plot_is_measure(plot, plot->sheet->columns[i]))
            choice_add(plot->y.count < most ? &plot->y : &rest, plot->sheet->columns[i]);
    if (rest.count)
        figure_note(&plot->figure, "Not drawn: %s.", choice_names(&rest, &plot->scratch));
}

void plot_take_labels(const struct plot *plot, struct column_choice *labels)
{
    for (size_t i = 0; i < plot->sheet->column_count; i++)
        if (!plot->sheet->columns[i]->numbers && !choice_has(&plot->x, plot->sheet->columns[i]))
            choice_add(labels, plot->sheet->columns[i]);
}

void plot_take_groups_before(struct plot *plot, const struct sheet_column *column)
{
    for (size_t i = 0; !plot->options->groups && plot->sheet->columns[i] != column; i++)
        if (!plot->sheet->columns[i]->numbers || plot_is_measure(plot, plot->sheet->columns[i]))
            choice_add(&plot->groups, plot->sheet->columns[i]);
}

int plot_take_coordinates(struct plot *plot, const char *const *not_these, struct error *error)
{
    static const char *const eastings[] = {"x", "lon", "lng", "long", "longitude", NULL};
    static const char *const northings[] = {"y", "lat", "latitude", NULL};
    for (int by_name = 1; by_name >= 0; by_name--)
        for (size_t i = 0; i < plot->sheet->column_count; i++) {
            const struct sheet_column *column = plot->sheet->columns[i];
            if (!plot_is_measure(plot, column) || name_is_among(column->name, not_these))
                continue;
            if (!plot->x.count && (!by_name || name_is_among(column->name, eastings)))
                choice_add(&plot->x, column);
            else if (!plot->y.count && (!by_name || name_is_among(column->name, northings)))
                choice_add(&plot->y, column);
        }
    if (!plot->x.count) {
        plot->x = plot->y;
        plot->y.count = 0;
    }
    if (!plot->x.count || !plot->x.columns[0]->numbers)
        return error_set(error, "there is no column of numbers to draw as a coordinate");
    if (plot->y.count && name_is_among(plot->x.columns[0]->name, eastings + 1) &&
        name_is_among(plot->y.columns[0]->name, northings + 1))
        plot->on_earth = true;
    if (plot->y.count > 1)
        return error_usage(error, "this kind of picture takes one --y column");
    size_t count = 2;
    for (size_t i = 0; i < plot->sheet->column_count; i++)
        count += plot_is_measure(plot, plot->sheet->columns[i]) &&
                 !name_is_among(plot->sheet->columns[i]->name, not_these);
    if (plot->y.count && count > 2 && !(plot->options->x && plot->options->y))
        figure_note(&plot->figure, "Seen along two of %zu coordinates: %s and %s.", count,
                    plot->x.columns[0]->name, plot->y.columns[0]->name);
    return 0;
}

struct axis plot_x_axis(const struct plot *plot, const char *title)
{
    const struct plot_options *options = plot->options;
    return (struct axis){.title = options->x_title ? options->x_title : title,
                         .log = options->log_x};
}

struct axis plot_y_axis(const struct plot *plot, const char *title)
{
    const struct plot_options *options = plot->options;
    return (struct axis){.title = options->y_title ? options->y_title : title,
                         .log = options->log_y};
}

const struct row_groups *plot_group(struct plot *plot, const struct column_choice *by)
{
    if (!plot->grouped.rows || by->count != plot->grouped_by.count ||
        memcmp(by->columns, plot->grouped_by.columns, by->count * sizeof(void *)) != 0) {
        groups_free(&plot->grouped);
        plot->grouped = sheet_group(plot->sheet, by);
        plot->grouped_by = *by;
    }
    return &plot->grouped;
}

unsigned plot_group_colour(size_t group, size_t count)
{
    return count <= PALETTE_DISTINCT || group + 1 < PALETTE_DISTINCT ? colour_of_group(group)
                                                                     : INK_FAINT;
}

void plot_group_keys(struct plot *plot, enum swatch swatch)
{
    const struct row_groups *groups = plot_group(plot, &plot->groups);
    if (!plot->groups.count || !groups->count)
        return;
    figure_key(&plot->figure, (struct key){.swatch = SWATCH_HEADING, .colour = INK}, "%s",
               choice_names(&plot->groups, &plot->scratch));
    for (size_t group = 0; group < MIN(groups->count, PALETTE_DISTINCT); group++) {
        struct key key = {swatch, plot_group_colour(group, groups->count), group % MARK_SHAPES,
                          NULL};
        if (key.colour == INK_FAINT)
            figure_key(&plot->figure, key, "%zu others", groups->count - group);
        else
            figure_key(&plot->figure, key, "%s",
                       sheet_label(&plot->groups, group_first(groups, group), &plot->scratch));
    }
}

static void axis_widen(struct axis *axis, double factor)
{
    double more = (axis->high - axis->low) * (factor - 1) / 2;
    axis->low -= more;
    axis->high += more;
}

/* Holds a map within the Earth. The panel then shrinks, to keep the scale that the spans had. */
static void axis_confine(struct axis *axis, double low, double high, double *start, double *end)
{
    double span = axis->high - axis->low, kept = fmin(span, high - low);
    double margin = (*end - *start) * (1 - kept / span) / 2;
    axis->low = fmin(fmax(axis->low, low), high - kept);
    axis->high = axis->low + kept;
    *start += margin;
    *end -= margin;
}

struct box plot_map(struct plot *plot, struct axis *x, struct axis *y)
{
    struct box box = panel_inside(figure_area(&plot->figure));
    bool is_map = plot->on_earth && !x->log && !y->log &&
                  (plot->extras->geo || (y->low >= -90 && y->high <= 90));
    bool is_signed = x->low >= -180 && x->high <= 180;
    axis_pad(x);
    axis_pad(y);
    double spans = (x->high - x->low) / (y->high - y->low);
    if (plot->on_earth)
        spans *= fmax(cos((y->low + y->high) / 2 * M_PI / 180), 0.05);
    double squeeze = spans * (box.bottom - box.top) / (box.right - box.left);
    if (!x->log && !y->log && plot->y.count && (plot->on_earth || (spans > 1 / 3.0 && spans < 3)))
        axis_widen(squeeze < 1 ? x : y, fmax(squeeze, 1 / squeeze));
    if (is_map)
        axis_confine(y, -90, 90, &box.top, &box.bottom);
    if (is_map && (x->longitude || is_signed))
        axis_confine(x, x->longitude ? x->cut : -180, x->longitude ? x->cut + 360 : 180, &box.left,
                     &box.right);
    panel_draw(&plot->figure, box, x, y);
    return box;
}

/* Whether x goes one way within each group of rows, so that lines through them mean something. */
static bool rows_are_ordered(struct plot *plot, const struct sheet_column *x)
{
    struct column_choice labels = plot->groups;
    if (!labels.count)
        plot_take_labels(plot, &labels);
    struct row_groups groups = *plot_group(plot, &labels);
    size_t rises = 0, falls = 0;
    for (size_t group = 0; group < groups.count; group++)
        for (size_t i = groups.starts[group] + 1; i < groups.starts[group + 1]; i++) {
            rises += x->numbers[groups.rows[i]] > x->numbers[groups.rows[i - 1]];
            falls += x->numbers[groups.rows[i]] < x->numbers[groups.rows[i - 1]];
        }
    size_t steps = plot->sheet->row_count - groups.count;
    return 2 * MAX(rises, falls) >= steps && !(rises && falls);
}

/* The kind for a table that no program of ours is known to have made. */
static size_t general_kind(struct plot *plot)
{
    const struct sheet *sheet = plot->sheet;
    const struct sheet_column *x = plot->x.count ? plot->x.columns[0] : NULL;
    size_t numeric = 0;
    for (size_t i = 0; !x && i < sheet->column_count; i++)
        if (plot_is_measure(plot, sheet->columns[i]) && plot_is_clock(sheet, sheet->columns[i]))
            return KIND_LINES;
    if (!x && sheet_numbers(sheet, "wave"))
        return KIND_LINES;
    for (size_t i = 0; i < sheet->column_count; i++) {
        const struct sheet_column *column = sheet->columns[i];
        numeric += column->numbers != NULL;
        if (!x && plot_is_measure(plot, column))
            x = column;
    }
    struct column_choice labels = {0};
    plot_take_labels(plot, &labels);
    if (!plot->x.count && !plot->groups.count && sheet->column_count &&
        !sheet->columns[0]->numbers && plot_group(plot, &labels)->count == sheet->row_count)
        return KIND_BARS;
    if (x && !x->numbers)
        return KIND_BARS;
    if (!x || numeric < 2)
        return KIND_LINES;
    return rows_are_ordered(plot, x) ? KIND_LINES : KIND_POINTS;
}

/* Whether tbon-reduce gives its results such names. */
static bool column_is_result(const struct sheet_column *column)
{
    static const char *const ops[] = {"count_", "min_", "max_", "sum_",    "mean_",
                                      "avg_",   "var_", "sd_",  "median_", "distinct_"};
    const char *name = column->name;
    bool named = strcmp(name, "count") == 0;
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        named = named || strncmp(name, ops[i], strlen(ops[i])) == 0;
    size_t digits = name[0] == 'p' ? strspn(name + 1, "0123456789.") : 0;
    return column->numbers && (named || (digits && name[1 + digits] == '_'));
}

/* The columns before the first result are groups, even those that hold numbers. */
static struct column_choice reduction_keys(const struct sheet *sheet)
{
    struct column_choice keys = {0};
    for (size_t i = 0; i < sheet->column_count; i++) {
        const struct sheet_column *column = sheet->columns[i];
        if (column_is_result(column))
            return keys;
        if (strcmp(column->name, "wave") != 0 && strcmp(column->name, "leaves") != 0)
            choice_add(&keys, column);
    }
    return (struct column_choice){0};
}

/* For tbon-reduce's output, picks the groups, x and the kind. Returns NULL for other sheets. */
static const struct plot_kind *reduction_kind(struct plot *plot)
{
    const struct sheet *sheet = plot->sheet;
    struct column_choice keys = reduction_keys(sheet);
    if (!keys.count || plot->x.count || plot->groups.count)
        return NULL;
    const struct sheet_column *last = keys.columns[keys.count - 1];
    bool timed = last->numbers && (plot->extras->aligned || plot_is_clock(sheet, last));
    bool series = timed || sheet_numbers(sheet, "wave");
    if (!series && last->numbers && sheet->row_count > BARS_OF_NUMBERS_MAX)
        return NULL;
    if (timed)
        choice_add(&plot->x, keys.columns[--keys.count]);
    plot->groups = keys;
    return &kinds[series ? KIND_LINES : KIND_BARS];
}

static const struct plot_kind *kind_choose(struct plot *plot)
{
    for (size_t i = 0; i < KIND_POINTS; i++)
        if (kinds[i].suits(plot->sheet) && (!plot->x.count || kinds[i].draw == peaks_draw))
            return &kinds[i];
    const struct sheet_column *ranked =
        plot->extras->ranked ? sheet_numbers(plot->sheet, plot->extras->ranked) : NULL;
    if (ranked && !plot->y.count && !plot->x.count) {
        choice_add(&plot->y, ranked);
        return &kinds[sheet_numbers(plot->sheet, "wave") ? KIND_LINES : KIND_BARS];
    }
    const struct plot_kind *kind = reduction_kind(plot);
    if (kind)
        return kind;
    return &kinds[sheet_numbers(plot->sheet, "peak") ? KIND_POINTS : general_kind(plot)];
}

/* Adds a note for each column that a bad cell made text, since that changes the kind of picture. */
static void strays_note(struct plot *plot)
{
    for (size_t i = 0; i < plot->sheet->column_count; i++) {
        const struct sheet_column *column = plot->sheet->columns[i];
        struct span stray = sheet_stray_text(plot->sheet, column);
        if (stray.length && !choice_has(&plot->groups, column))
            figure_note(&plot->figure, "Column %.100s is taken as text: '%.*s' is not a number.",
                        column->name, (int)MIN(stray.length, 100), stray.data);
    }
}

static int plot_draw(struct plot *plot, struct error *error)
{
    const struct plot_options *options = plot->options;
    const struct sheet *sheet = plot->sheet;
    if (sheet->column_count == 0)
        return error_set(error, "the input is empty");
    if (sheet_choose(sheet, "--x", options->x, false, &plot->x, error) < 0 ||
        sheet_choose(sheet, "--y", options->y, true, &plot->y, error) < 0 ||
        sheet_choose(sheet, "-g", options->groups, false, &plot->groups, error) < 0)
        return -1;
    if (plot->x.count > 1)
        return error_usage(error, "--x takes one column");
    const struct plot_kind *kind = options->kind ? options->kind : kind_choose(plot);
    if (kind->suits && !kind->suits(sheet))
        return error_set(error, "--kind %s needs the columns %s", kind->name, kind->needs);
    if (plot->extras->caveat)
        figure_note(&plot->figure, "%s", plot->extras->caveat);
    if (sheet->row_count == 0)
        figure_note(&plot->figure, "There are no rows.");
    if (!kind->suits)
        strays_note(plot);
    if (kind->draw(plot, error) < 0)
        return -1;
    if (plot->unplaced)
        figure_note(&plot->figure, "Values left out, being missing or off the scale: %zu.",
                    plot->unplaced);
    return 0;
}

int plot_write(const struct sheet *sheet, const struct plot_options *options,
               const struct plot_extras *extras, struct buffer *out, struct error *error)
{
    struct plot plot = {.sheet = sheet,
                        .options = options,
                        .extras = extras,
                        .figure = {.width = options->width, .height = options->height}};
    int result = plot_draw(&plot, error);
    if (result == 0)
        figure_write(&plot.figure, options->title ? options->title : buffer_string(&plot.title),
                     out);
    groups_free(&plot.grouped);
    figure_free(&plot.figure);
    buffer_free(&plot.title);
    buffer_free(&plot.scratch);
    return result;
}
