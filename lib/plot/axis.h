/* An axis: the values that it spans, where they fall on the page, and its ticks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { TICKS_MAX = 32 };

struct tick {
    double value;
    char text[32];
};

/* All zeros is a linear axis that has seen no values. */
struct axis {
    const char *title;
    bool log;
    bool doubling;  /* a logarithmic axis has its ticks at powers of two */
    bool clock;     /* values are seconds since 1970 */
    bool longitude; /* values are degrees, and those beyond 180 are labelled as west */
    double cut;     /* a longitude under this is drawn 360 further on */
    bool bare;      /* no ticks are drawn, and the caller adds labels */

    bool seen, fractional;
    double low, high;

    double start, end; /* the pixel positions of low and high */
    struct tick ticks[TICKS_MAX];
    size_t tick_count;
    char remark[48]; /* a note on the ticks, to follow the title */
};

/* Whether a value can be drawn: it is finite and not huge, and on a logarithmic axis, positive. */
bool axis_takes(const struct axis *axis, double value);
/*
 * Makes it an axis of longitudes, before any is included. It is cut at the widest gap between
 * these, `stride` apart in memory, if that gives a narrower map than a cut at the date line.
 */
void axis_set_longitudes(struct axis *axis, const double *values, size_t count, size_t stride);
/* Widens the span to include a value, if axis_takes it. */
void axis_include(struct axis *axis, double value);
/* Adds a margin around the values, but not across zero. Call it once, after the last value. */
void axis_pad(struct axis *axis);
/* Maps the span to two pixel positions, with ticks at least `spacing` apart. */
void axis_lay(struct axis *axis, double start, double end, double spacing);
double axis_place(const struct axis *axis, double value);
