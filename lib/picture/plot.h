/* Pictures of results: which kind suits a sheet, and what the kinds share. */
#ifndef PICTURE_PLOT_H
#define PICTURE_PLOT_H

#include "cluster/cloud.h"
#include "picture/figure.h"
#include "picture/sheet.h"

/* Strings are NULL, and the capacity is 0, where the user chose nothing. */
struct plot_options {
    const struct plot_kind *kind;
    const char *x, *y, *groups; /* lists of columns */
    const char *title, *x_title, *y_title;
    bool log_x, log_y;
    double width, height, capacity;
};

/* What records tell beyond their rows. All zeros is nothing. */
struct plot_extras {
    struct cloud density; /* that peaks were found in, in the order of their coordinates */
    double bandwidth;
    double *sigmas;     /* by which to smooth each coordinate */
    bool geo;           /* they are latitude and longitude */
    char *ranked;       /* the column that top went by */
    bool aligned;       /* the last group column is a time */
    double bin_width;   /* of a histogram, */
    char *binned;       /* and the column that it is of */
    const char *caveat; /* a note that the picture must bear */
};

struct plot {
    const struct sheet *sheet;
    const struct plot_options *options;
    const struct plot_extras *extras;
    struct choice x, y, groups; /* at first, what the user chose */
    struct figure figure;
    struct buffer title, scratch;
    bool on_earth;   /* x is longitude and y latitude */
    size_t unplaced; /* values that have no place on their axis */
};

struct plot_kind {
    const char *name;
    const char *needs; /* its columns, for the message when it has to draw a sheet without them */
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

/* Whether a column has numbers to draw: not text, not chosen already, not a wave's or a row's. */
bool plot_is_measure(const struct plot *plot, const struct sheet_column *column);
/* Whether it was written as times, or its name and values both suggest seconds since 1970. */
bool plot_is_clock(const struct sheet *sheet, const struct sheet_column *column);
/* Unless the user chose, takes up to `most` such columns as y, and notes those left over. */
void plot_take_measures(struct plot *plot, size_t most);
/* Adds the columns of text, but for x. */
void plot_take_labels(const struct plot *plot, struct choice *labels);
/* Unless the user chose, groups by the columns before one, which is where reducers put groups. */
void plot_take_groups_before(struct plot *plot, const struct sheet_column *column);
/* Unless the user chose them, takes two coordinates as x and y, or one as x. */
int plot_take_coordinates(struct plot *plot, const char *const *not_these, struct error *error);

/* The colour of a group among `count`: past those that a legend can tell apart, a faint one. */
unsigned plot_group_colour(size_t group, size_t count);
/* Puts the groups of plot->groups in the legend. */
void plot_group_keys(struct plot *plot, const struct groups *groups, enum swatch swatch);

/* Pads the axes and draws them in the whole figure, to one scale if their spans are alike. */
struct box plot_map(struct plot *plot, struct axis *x, struct axis *y);

#endif
