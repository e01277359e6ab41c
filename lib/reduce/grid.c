/* Intervals of equal width, with edges where decimal arithmetic puts them. */
#include "reduce/grid.h"

#include <math.h>

static bool width_parse(struct span text, struct grid *grid)
{
    struct number number;
    enum number_kind kind = number_parse(text, &number);
    if (kind < NUMBER_INT || !isfinite(number.real) || number.real <= 0)
        return false;
    *grid = (struct grid){number.real, 1, 0};
    double scale = 1;
    for (int places = 0; places <= 15; places++) {
        double scaled = round(number.real * scale);
        if (scaled / scale == number.real) {
            *grid = (struct grid){scaled, scale, 0};
            break;
        }
        scale *= 10;
    }
    return true;
}

bool grid_parse(const char *text, bool is_time, struct grid *grid)
{
    static const struct {
        const char *name;
        double numerator, denominator;
    } units[] = {{"", 1, 1}, {"ms", 1, 1000}, {"s", 1, 1}, {"m", 60, 1}, {"h", 3600, 1}};
    size_t length = strcspn(text, "msh");
    for (size_t i = 0; i < (is_time ? COUNT_OF(units) : 1); i++) {
        if (strcmp(text + length, units[i].name) != 0 ||
            !width_parse((struct span){text, length}, grid))
            continue;
        grid->numerator *= units[i].numerator;
        grid->denominator *= units[i].denominator;
        double width = grid_edge(grid, 1);
        grid->whole_width = width == floor(width) && width < 0x1p62 ? (int64_t)width : 0;
        return isfinite(width) && width > 0;
    }
    return false;
}

static bool whole_index(int64_t width, int64_t value, int64_t *index)
{
    int64_t edge;
    *index = value / width - (value % width < 0);
    return !__builtin_mul_overflow(*index, width, &edge);
}

bool grid_index(const struct grid *grid, enum number_kind kind, const struct number *number,
                int64_t *index)
{
    double value = number->real;
    if (grid->whole_width && kind == NUMBER_INT)
        return whole_index(grid->whole_width, number->integer, index);
    if (grid->whole_width)
        return fabs(value) < 0x1p63 && whole_index(grid->whole_width, (int64_t)floor(value), index);
    double near = value * grid->denominator / grid->numerator;
    if (!(fabs(near) < 0x1p50))
        return false;
    *index = (int64_t)floor(near);
    if (grid_edge(grid, *index) > value)
        --*index;
    else if (grid_edge(grid, *index + 1) <= value)
        ++*index;
    return true;
}
