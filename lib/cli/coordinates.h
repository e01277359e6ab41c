/* Choosing a table's coordinate and weight columns, and reading its rows as points. */
#pragma once

#include "cli/tables.h"
#include "points/space.h"
#include "table/columns.h"

enum {
    OPTION_WEIGHT = 340,
    OPTION_GEO,
    OPTION_COLUMN_SCALE,
    OPTION_EXCLUDE_COLUMNS,
    OPTION_SKIP_MISSING
};

/* clang-format off */
#define COLUMNS_LETTERS "c:"
#define COLUMNS_OPTIONS \
    {"columns", required_argument, NULL, 'c'}, \
    {"exclude", required_argument, NULL, OPTION_EXCLUDE_COLUMNS}, \
    {"skip-missing", no_argument, NULL, OPTION_SKIP_MISSING}
#define COLUMNS_HELP \
    "  -c COLS             the coordinates, by name or number (default: the numeric columns, but\n" \
    "                      for an index, identifier, time stamp or class)\n" \
    "  --exclude COLS      columns that are no coordinates\n" \
    "  --skip-missing      pass over rows that lack a coordinate or a weight\n"
#define WEIGHT_OPTIONS {"weight", required_argument, NULL, OPTION_WEIGHT}
#define WEIGHT_HELP \
    "  --weight COL        the column that says how many points a row counts for\n"
#define SPACE_OPTIONS \
    {"geo", no_argument, NULL, OPTION_GEO}, \
    {"column-scale", required_argument, NULL, OPTION_COLUMN_SCALE}
#define SPACE_HELP \
    "  --geo               the coordinates are latitude and longitude; distances are metres\n" \
    "  --column-scale LIST divide the coordinates by these: 10,0.5 or price=1000\n"
/* clang-format on */

/* All zeros is the defaults. */
struct coordinates {
    const char *column_list, *weight_name, *scale_list, *excluded_list; /* as given; or NULL */
    bool skip_missing;
    /* The table lists peaks or centroids: peak, size, density and the like are no coordinates. */
    bool of_centres;
    /* Set by the first input that has coordinates, unless the caller set it. Others go by name. */
    struct space space;

    size_t *indexes;  /* in the current input; NULL if it has no coordinates */
    bool provisional; /* the space has all the numeric columns, until coordinates_settle */
    size_t weight_index, field_count;
    struct unit_watch *units;  /* which units the columns have shown */
    struct buffer passed_over; /* the first input's columns of text, for the report */
    struct column_list given;  /* the columns of -c, and then the weight */
};

/* Takes one of the options above, with optarg; false if it is none of them. */
bool coordinates_option(struct coordinates *coordinates, int option);
/* As cli_number. On the Earth the unit m, km or mi may follow, and the result is in metres. */
double coordinates_distance(const char *option, const char *text, bool geo, double min, double max);
/* Reads -c, once before any input. Returns the names for consumer.names. Failures exit. */
const char *const *coordinates_given_names(struct coordinates *coordinates);

/* Finds the columns in an input, and sets their projections. */
int coordinates_on_schema(struct coordinates *coordinates, struct schema *schema,
                          struct error *error);
/*
 * Call this with each batch before coordinates_read, from one thread at a time. The first one shows
 * which numeric columns are no coordinates, and that is reported.
 */
int coordinates_settle(struct coordinates *coordinates, const struct batch *batch,
                       struct error *error);
/* Sets for each of the space's columns what else it is, or NULL, and counts the NULLs. */
size_t coordinates_guess_roles(const struct coordinates *coordinates, const struct batch *batch,
                               const char **roles);

/* A batch whose coordinates and weight are numbers, although they may have been written as 2G. */
struct converted_batch {
    struct batch batch;
    const struct batch *original;
    struct column *columns; /* its own, if any was converted */
    size_t count;
};

/* Sets the projections of the first `count` indexes, and of the weight. */
void coordinates_project(struct coordinates *coordinates, struct schema *schema, size_t count);
/*
 * Gives the batch that the functions below take. A column that mixes units is an error. Threads may
 * call it at once. The result is to be freed after a failure too.
 */
int coordinates_convert(const struct coordinates *coordinates, const struct batch *batch,
                        struct converted_batch *converted, struct error *error);
void converted_batch_free(struct converted_batch *converted);
void unit_watch_free(struct unit_watch *watch);

/* Whether a row lacks a coordinate or its weight. */
bool coordinates_have_gap(const struct coordinates *coordinates, const struct batch *batch,
                          size_t row);
/*
 * Appends the rows to a point set, and sets its dimensions. Rows of weight 0 are left out, and
 * with skip_missing those that have gaps. Any other value that is missing or not finite, or a
 * negative weight, is an error. Threads may call it at once.
 */
int coordinates_read(const struct coordinates *coordinates, const struct batch *batch,
                     struct point_set *points, struct error *error);
/* The same for a batch that is not converted yet. */
int coordinates_append(const struct coordinates *coordinates, const struct batch *batch,
                       struct point_set *points, struct error *error);
/* All the points of the files, or stdin, in order. Failures exit. */
struct point_set coordinates_load(struct coordinates *coordinates, struct tables *tables,
                                  char *const *paths, size_t path_count);
/* The centres that a file lists, in the space of the points. Columns are matched by name. */
struct point_set coordinates_load_centres(const struct space *space, char *path);

void coordinates_free(struct coordinates *coordinates);
