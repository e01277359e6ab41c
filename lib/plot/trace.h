/* Curves in a stack of panels that share their x axis. */
#pragma once

#include "plot/plot.h"

enum trace_style {
    TRACE_SERIES, /* a line, with marks */
    TRACE_LINE,
    TRACE_DASHES,
    TRACE_MARKS,
    TRACE_OUTLINE, /* a shaded polygon */
    TRACE_STEPS,   /* a line, shaded down to the foot of the panel */
};

struct point {
    double x, y;
};

/* A curve. Its line has a gap at each point that cannot be drawn. */
struct trace {
    enum trace_style style;
    unsigned colour;
    enum plot_mark mark;
    struct point *points;
    size_t count, capacity;
};

struct panel {
    struct axis y;
    struct trace *traces; /* the first is drawn on top */
    size_t count, capacity;
};

/* All zeros but for x is an empty stack. */
struct stack {
    struct axis x;
    struct panel panels[CHOICE_MAX];
    size_t count;
};

struct panel *stack_add(struct stack *stack, struct axis y);
/*
 * Adds a trace, with the colour and mark of one group among `count`. The pointer lasts until the
 * panel's next trace is added.
 */
struct trace *panel_add(struct panel *panel, enum trace_style style, size_t group, size_t count);
void trace_add(struct trace *trace, double x, double y);
/* Adds a group's rows in the order of x. If x is NULL, rows are numbered from 1. */
void trace_add_group(struct trace *trace, const struct row_groups *groups, size_t group,
                     const struct sheet_column *x, const struct sheet_column *y);
void trace_sort(struct trace *trace);

/* Draws the stack in the whole figure, and frees it. */
void stack_draw(struct plot *plot, struct stack *stack);
