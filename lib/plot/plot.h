/* Pictures of results: which kind suits a sheet, and what the kinds share. */
#pragma once

#include "plot/figure.h"
#include "plot/sheet.h"
#include "points/point_set.h"

/* Strings are NULL, and the capacity is 0, where the user chose nothing. */
struct plot_options {
    const struct plot_kind *kind;
    const char *x, *y, *groups; /* lists of columns */
    const char *title, *x_title, *y_title;
    bool log_x, log_y;
    double width, height, capacity;
};

/* What a record stream's maker and state add to its rows. All zeros means nothing. */
struct plot_extras {
    struct point_set density; /* the points in which the peaks were found */
    double bandwidth;
    double *sigmas;     /* the smoothing width of each coordinate */
    bool geo;           /* the coordinates are latitude and longitude */
    char *ranked;       /* the column by which the op top ranked */
    bool aligned;       /* the last group column is a time */
    double bin_width;   /* a histogram's bin width */
    char *binned;       /* the column that the histogram counts */
    const char *caveat; /* a note to print on the picture */
};

struct plot {
    const struct sheet *sheet;
    const struct plot_options *options;
    const struct plot_extras *extras;
    struct column_choice x, y, groups; /* at first, what the user chose */
    struct column_choice grouped_by;   /* the columns of the last plot_group */
    struct row_groups grouped;         /* its result */
    struct figure figure;
    struct buffer title, scratch;
    bool on_earth;   /* x is longitude and y latitude */
    size_t unplaced; /* values that could not be drawn on their axis */
};

struct plot_kind {
    const char *name;
    const char *needs; /* the columns that it requires, for an error message */
    bool (*suits)(const struct sheet *sheet);
    int (*draw)(struct plot *plot, struct error *error);
};

/* NULL if there is no such kind. */
const struct plot_kind *plot_kind_find(const char *name);

/* Appends an SVG file. */
int plot_write(const struct sheet *sheet, const struct plot_options *options,
               const struct plot_extras *extras, struct buffer *out, struct error *error);

/* The rest is for the files that draw one kind each. */

int peaks_draw(struct plot *plot, struct error *error);
int points_draw(struct plot *plot, struct error *error);
int histogram_draw(struct plot *plot, struct error *error);
int lines_draw(struct plot *plot, struct error *error);
int bars_draw(struct plot *plot, struct error *error);
int tree_draw(struct plot *plot, struct error *error);
int placement_draw(struct plot *plot, struct error *error);
int scaling_draw(struct plot *plot, struct error *error);

/* Axes with the user's title, if there is one, and logarithmic if the user asked. */
struct axis plot_x_axis(const struct plot *plot, const char *title);
struct axis plot_y_axis(const struct plot *plot, const char *title);

/* Whether a column is left to draw as y: it is numeric, not yet chosen, and no counter or id. */
bool plot_is_measure(const struct plot *plot, const struct sheet_column *column);
/* Whether it was written as times, or its name and values both suggest seconds since 1970. */
bool plot_is_clock(const struct sheet *sheet, const struct sheet_column *column);
/* Unless the user chose, takes up to `most` such columns as y, and notes those left over. */
void plot_take_measures(struct plot *plot, size_t most);
/* Adds the text columns, except x, to `labels`. */
void plot_take_labels(const struct plot *plot, struct column_choice *labels);
/* Unless the user chose, groups by the columns before one, which is where reducers put groups. */
void plot_take_groups_before(struct plot *plot, const struct sheet_column *column);
/* Unless the user chose them, takes two coordinates as x and y, or one as x. */
int plot_take_coordinates(struct plot *plot, const char *const *not_these, struct error *error);

/* The rows grouped by those columns. The result is kept until a call with other columns. */
const struct row_groups *plot_group(struct plot *plot, const struct column_choice *by);
/* The colour of a group among `count`. Groups that the legend has no colour for are faint. */
unsigned plot_group_colour(size_t group, size_t count);
/* Puts the groups of plot->groups in the legend. */
void plot_group_keys(struct plot *plot, enum swatch swatch);

/* Pads the axes and draws them in the whole figure, to one scale if their spans are alike. */
struct box plot_map(struct plot *plot, struct axis *x, struct axis *y);
