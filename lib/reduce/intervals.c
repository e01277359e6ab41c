/* Intervals of equal width, with edges where decimal arithmetic puts them. */
#include "reduce/intervals.h"

#include <math.h>

static bool width_parse(struct span text, struct intervals *intervals)
{
    struct number number;
    enum number_kind kind = number_parse(text, &number);
    if (kind < NUMBER_INT || !isfinite(number.real) || number.real <= 0)
        return false;
    *intervals = (struct intervals){number.real, 1, 0};
    double scale = 1;
    for (int places = 0; places <= 15; places++) {
        double scaled = round(number.real * scale);
        if (scaled / scale == number.real) {
            *intervals = (struct intervals){scaled, scale, 0};
            break;
        }
        scale *= 10;
    }
    return true;
}

bool intervals_parse(const char *text, bool is_time, struct intervals *intervals)
{
    static const struct {
        const char *name;
        double numerator, denominator;
    } units[] = {{"", 1, 1}, {"ms", 1, 1000}, {"s", 1, 1}, {"m", 60, 1}, {"h", 3600, 1}};
    size_t length = strcspn(text, "msh");
    for (size_t i = 0; i < (is_time ? COUNT_OF(units) : 1); i++) {
        if (strcmp(text + length, units[i].name) != 0 ||
            !width_parse((struct span){text, length}, intervals))
            continue;
        intervals->numerator *= units[i].numerator;
        intervals->denominator *= units[i].denominator;
        double width = intervals_edge(intervals, 1);
        intervals->whole_width = width == floor(width) && width < 0x1p62 ? (int64_t)width : 0;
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

bool intervals_index(const struct intervals *intervals, enum number_kind kind,
                     const struct number *number, int64_t *index)
{
    double value = number->real;
    if (intervals->whole_width && kind == NUMBER_INT)
        return whole_index(intervals->whole_width, number->integer, index);
    if (intervals->whole_width)
        return fabs(value) < 0x1p63 &&
               whole_index(intervals->whole_width, (int64_t)floor(value), index);
    double near = value * intervals->denominator / intervals->numerator;
    if (!(fabs(near) < 0x1p50))
        return false;
    *index = (int64_t)floor(near);
    if (intervals_edge(intervals, *index) > value)
        --*index;
    else if (intervals_edge(intervals, *index + 1) <= value)
        ++*index;
    return true;
}
