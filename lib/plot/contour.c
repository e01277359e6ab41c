/* A density over a panel, drawn as filled contours, which marching squares finds. */
#include "plot/contour.h"

#include <math.h>

enum { INTERVALS = 240 }; /* along the longer side */

struct field_grid field_new(struct box box)
{
    double width = box.right - box.left, height = box.bottom - box.top;
    double spacing = fmax(width, height) / INTERVALS;
    struct field_grid field = {box, (size_t)(width / spacing) + 4, (size_t)(height / spacing) + 4,
                               NULL};
    field.values = memory_new(field.columns * field.rows, sizeof(double));
    return field;
}

static double x_spacing(const struct field_grid *field)
{
    return (field->box.right - field->box.left) / (double)(field->columns - 3);
}

static double y_spacing(const struct field_grid *field)
{
    return (field->box.bottom - field->box.top) / (double)(field->rows - 3);
}

void field_add(struct field_grid *field, double x, double y, double weight)
{
    struct box box = field->box;
    if (!(x >= box.left && x <= box.right && y >= box.top && y <= box.bottom))
        return;
    x = 1 + (x - box.left) / x_spacing(field);
    y = 1 + (y - box.top) / y_spacing(field);
    size_t column = MIN((size_t)x, field->columns - 3), row = MIN((size_t)y, field->rows - 3);
    double right = x - (double)column, lower = y - (double)row;
    double *corner = field->values + row * field->columns + column;
    corner[0] += weight * (1 - right) * (1 - lower);
    corner[1] += weight * right * (1 - lower);
    corner[field->columns] += weight * (1 - right) * lower;
    corner[field->columns + 1] += weight * right * lower;
}

/* Blurs `lines` lines of `length` values, but for the border. Sigma is in values. */
static void lines_blur(double *values, size_t lines, size_t line_stride, size_t length,
                       size_t stride, double sigma)
{
    double *line = memory_new(2 * length, sizeof(double)), *bell = line + length;
    size_t reach = (size_t)fmin(4 * sigma, (double)length - 1);
    for (size_t i = 0; i <= reach; i++)
        bell[i] = exp(-(double)(i * i) / (2 * sigma * sigma));
    for (size_t l = 0; l < lines; l++, values += line_stride) {
        for (size_t i = 0; i < length; i++)
            line[i] = values[i * stride];
        for (size_t i = 1; i + 1 < length; i++) {
            double sum = 0;
            for (size_t j = i - MIN(i, reach); j <= MIN(i + reach, length - 1); j++)
                sum += line[j] * bell[j > i ? j - i : i - j];
            values[i * stride] = sum;
        }
    }
    free(line);
}

void field_smooth(struct field_grid *field, double x_sigma, double y_sigma)
{
    size_t columns = field->columns, rows = field->rows;
    lines_blur(field->values, rows, columns, columns, 1, fmax(x_sigma / x_spacing(field), 0.8));
    lines_blur(field->values, columns, 1, rows, columns, fmax(y_sigma / y_spacing(field), 0.8));
    double highest = 0;
    for (size_t i = 0; i < columns * rows; i++)
        highest = fmax(highest, field->values[i]);
    for (size_t i = 0; highest > 0 && i < columns * rows; i++)
        field->values[i] /= highest;
}

double field_top_value(const struct field_grid *field, double x)
{
    x = 1 + fmax(x - field->box.left, 0) / x_spacing(field);
    size_t column = MIN((size_t)x, field->columns - 3);
    const double *left = field->values + field->columns + column;
    return left[0] + (left[1] - left[0]) * (x - (double)column);
}

/* Adds the point where the level crosses between two lattice neighbours, clamped to the box. */
static void crossing_put(const struct field_grid *field, double level, size_t in, size_t out,
                         bool first, struct buffer *path)
{
    double share = (field->values[in] - level) / (field->values[in] - field->values[out]);
    size_t in_row = in / field->columns, out_row = out / field->columns;
    double column =
        (double)(in % field->columns) * (1 - share) + (double)(out % field->columns) * share;
    double row = (double)in_row * (1 - share) + (double)out_row * share;
    struct box box = field->box;
    (first ? svg_path_move : svg_path_line)(
        path, fmin(fmax(box.left + (column - 1) * x_spacing(field), box.left), box.right),
        fmin(fmax(box.top + (row - 1) * y_spacing(field), box.top), box.bottom));
}

/*
 * Traces one outline, which passes between a point above the level and its neighbour in one of four
 * directions. `walked` marks the points whose left neighbour the outline has passed.
 */
static void outline_put(const struct field_grid *field, double level, size_t start, bool *walked,
                        struct buffer *path)
{
    const size_t steps[4] = {(size_t)-1, -field->columns, 1, field->columns};
    size_t in = start;
    unsigned facing = 0;
    do {
        crossing_put(field, level, in, in + steps[facing], !walked[start], path);
        walked[in] = walked[in] || facing == 0;
        size_t ahead = in + steps[(facing + 1) % 4];
        if (field->values[ahead] <= level) {
            facing = (facing + 1) % 4;
        } else if (field->values[ahead + steps[facing]] <= level) {
            in = ahead;
        } else {
            in = ahead + steps[facing];
            facing = (facing + 3) % 4;
        }
    } while (in != start || facing != 0);
}

void field_fill(const struct field_grid *field, double level, unsigned colour, struct buffer *out)
{
    size_t count = field->columns * field->rows;
    bool *walked = memory_new(count, sizeof(bool));
    svg_path_start(out);
    for (size_t i = 1; i < count; i++)
        if (field->values[i] > level && field->values[i - 1] <= level && !walked[i])
            outline_put(field, level, i, walked, out);
    svg_path_fill(out, colour, 1);
    free(walked);
}
