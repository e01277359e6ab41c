/* An axis: the values that it spans, where they fall on the page, and its ticks. */
#ifndef PICTURE_AXIS_H
#define PICTURE_AXIS_H

#include <stdbool.h>
#include <stddef.h>

enum { TICKS_MOST = 32 };

struct tick {
    double value;
    char text[32];
};

/* All zeros is a linear axis that has seen no values. */
struct axis {
    const char *title;
    bool log;
    bool doubling; /* a logarithmic axis has its ticks at powers of two */
    bool clock;    /* values are seconds since 1970 */
    bool bare;     /* it has no ticks: the caller labels it */

    bool seen, fractional;
    double low, high;

    double start, end; /* the places of low and high */
    struct tick ticks[TICKS_MOST];
    size_t tick_count;
    char remark[48]; /* what must follow the title for the ticks to be understood */
};

/* Whether a value has a place: it is finite and not huge, and on a logarithmic axis, positive. */
bool axis_takes(const struct axis *axis, double value);
/* Widens the span to a value, if it has a place. */
void axis_include(struct axis *axis, double value);
/* Leaves room around the values, but not across zero. Comes once, after the last value. */
void axis_pad(struct axis *axis);
/* Puts the span between two places, with ticks that are `spacing` apart or more. */
void axis_lay(struct axis *axis, double start, double end, double spacing);
double axis_place(const struct axis *axis, double value);

#endif
