/* A page with a title, panels with axes, a legend to their right and notes beneath. */
#ifndef PICTURE_FIGURE_H
#define PICTURE_FIGURE_H

#include "picture/axis.h"
#include "picture/svg.h"

enum { LEGEND_MOST = 24, NOTES_MOST = 8, LABELS_MOST = 120, LINE_HEIGHT = 18 };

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
    enum mark mark;
    char *text;
};

/* Zeroed, but for the size, before use. */
struct figure {
    double width, height; /* the page grows downward to hold the legend and the notes */
    struct buffer elements;
    struct key legend[LEGEND_MOST];
    size_t key_count;
    struct axis shades; /* if it has a title, the legend ends with a bar of colour_of_share */
    char *notes[NOTES_MOST];
    size_t note_count;
    struct box labels[LABELS_MOST];
    size_t label_count;
};

/* Adds a line to the legend, unless it has that line. The legend comes before figure_area. */
PRINTF_LIKE(3) void figure_key(struct figure *figure, struct key key, const char *format, ...);
PRINTF_LIKE(2) void figure_note(struct figure *figure, const char *format, ...);
/* Writes a short name centred on a place, unless that would touch an earlier one. */
bool figure_label(struct figure *figure, double x, double y, const char *text);
/* Where a value of `shades` lies between 0 and 1. */
double figure_share(const struct figure *figure, double value);

/* What the title and the legend leave free. */
struct box figure_area(const struct figure *figure);
/* An area without the margins that the labels of two axes need. */
struct box panel_inside(struct box area);
/* Lays padded axes along a box, and draws them. x has its labels only if it has a title. */
void panel_draw(struct figure *figure, struct box box, struct axis *x, struct axis *y);

/* Appends the SVG file. */
void figure_write(struct figure *figure, const char *title, struct buffer *out);
void figure_free(struct figure *figure);

#endif
