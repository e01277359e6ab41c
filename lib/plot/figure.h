/* A page with a title, panels with axes, a legend to their right and notes beneath. */
#pragma once

#include "plot/axis.h"
#include "plot/svg.h"

enum { LEGEND_MAX = 24, NOTES_MAX = 8, LABELS_MAX = 120, LINE_HEIGHT = 18 };

enum swatch {
    SWATCH_HEADING,
    SWATCH_MARK,
    SWATCH_SERIES,
    SWATCH_LINE,
    SWATCH_DASHES,
    SWATCH_AREA,
    SWATCH_HATCH
};

struct key {
    enum swatch swatch;
    unsigned colour;
    enum plot_mark mark;
    char *text;
};

/* Set the width and height, and leave the rest zero. */
struct figure {
    double width, height; /* the page grows downward to hold the legend and the notes */
    struct buffer elements;
    struct key legend[LEGEND_MAX];
    size_t key_count;
    struct axis shades; /* if it has a title, the legend ends with a bar of colour_of_share */
    char *notes[NOTES_MAX];
    size_t note_count;
    struct box labels[LABELS_MAX];
    size_t label_count;
};

/* Adds a line to the legend, unless it has that line. Call it before figure_area. */
PRINTF_LIKE(3) void figure_key(struct figure *figure, struct key key, const char *format, ...);
PRINTF_LIKE(2) void figure_note(struct figure *figure, const char *format, ...);
/* Writes a short name centred on a place, unless that would touch an earlier one. */
bool figure_label(struct figure *figure, double x, double y, const char *text);
/* Where a value of `shades` lies between 0 and 1. */
double figure_share(const struct figure *figure, double value);

/* The area that the title and the legend leave free. */
struct box figure_area(const struct figure *figure);
/* An area without the margins that the labels of two axes need. */
struct box panel_inside(struct box area);
/* Lays padded axes along a box, and draws them. x has its labels only if it has a title. */
void panel_draw(struct figure *figure, struct box box, struct axis *x, struct axis *y);

/* Appends the SVG file. */
void figure_write(struct figure *figure, const char *title, struct buffer *out);
void figure_free(struct figure *figure);
