/* Choosing a table's coordinate and weight columns, and reading its rows as points. */
#ifndef CLI_COORDINATES_H
#define CLI_COORDINATES_H

#include "cli/tables.h"
#include "cluster/space.h"

enum { OPTION_WEIGHT = 340, OPTION_GEO, OPTION_COLUMN_SCALE };

/* clang-format off */
#define COLUMNS_LETTERS "c:"
#define COLUMNS_OPTIONS {"columns", required_argument, NULL, 'c'}
#define COLUMNS_HELP \
    "  -c COLS             the coordinates, by name or number (default: all numeric columns)\n"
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
    const char *column_list, *weight_name, *scale_list; /* as given; or NULL */
    /* The table lists peaks or centroids: peak, size, density and the like are no coordinates. */
    bool of_centres;
    /* Set by the first input that has coordinates, unless the caller set it. Others go by name. */
    struct space space;

    size_t *indexes; /* in the current input; NULL if it has no coordinates */
    size_t weight_index;
    const char **given_names;
    char *given_text;
};

/* Takes one of the options above, with optarg; false if it is none of them. */
bool coordinates_option(struct coordinates *coordinates, int option);
/* For consumer.names. */
const char *const *coordinates_given_names(struct coordinates *coordinates);

/* Finds the columns in an input, and asks for them. */
int coordinates_offer(struct coordinates *coordinates, struct offer *offer, struct error *error);
/*
 * Appends the rows to a cloud, and sets its dimensions. Rows of weight 0 are left out. A value
 * that is missing or not finite, or a negative weight, is an error. Threads may call it at once.
 */
int coordinates_read(const struct coordinates *coordinates, const struct batch *batch,
                     struct cloud *points, struct error *error);
/* All the points of the files, or stdin, in order. Failures exit. */
struct cloud coordinates_load(struct coordinates *coordinates, struct tables *tables,
                              char *const *paths, size_t path_count);
/* The centres that a file lists, in the space of the points; by their names, if it has those. */
struct cloud coordinates_load_centres(const struct space *space, char *path);

void coordinates_free(struct coordinates *coordinates);

#endif
