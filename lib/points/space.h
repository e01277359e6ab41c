/* The user's coordinate columns, and the Euclidean space in which clustering sees them. */
#pragma once

#include "points/point_set.h"
#include "table/builder.h"

/* All zeros has no columns yet. */
struct space {
    size_t column_count;
    char **names;   /* NULL if they are not known */
    double *scales; /* what each column is divided by, or NULL */
    bool geo;       /* latitude and longitude, seen as a point on the Earth, in metres */
    int unit;       /* all is then multiplied by 2 to this power, to keep squares finite */
};

static inline size_t space_dimensions(const struct space *space)
{
    return space->geo && space->column_count ? 3 : space->column_count;
}

/* Whether a point is just its columns' values. */
static inline bool space_is_plain(const struct space *space)
{
    return !space->scales && !space->geo && !space->unit;
}

/* The unit for lengths of about this size: 0 for any but extreme ones. */
int space_unit_for(double length);

/* From a row's values to a point, which may be the same array. The error names the column. */
int space_embed(const struct space *space, const double *values, double *point,
                struct error *error);
/* The inverse. Each value is rounded to a power of ten that is at most the length `step`, or 0. */
void space_restore(const struct space *space, const double *point, double step, double *values);
/* Converts a distance as the user gives it to a distance between points. */
double space_length(const struct space *space, double distance);

/* Whether a column has a name such as c1, for want of a header. */
bool name_is_default(const char *name);
/* Whether a coordinate of this name gets a _ after it in a result, as size and size_ do. */
bool name_is_taken(const char *name);
/* A copy of the name of a result's column, without such a _. */
char *name_from_result(const char *name);
/* An empty result: the leading columns, and then the coordinates. */
struct builder *space_result_new(const struct space *space, const struct table *leading);
/*
 * Takes another input's name for a column; false if it conflicts. A real name replaces a default
 * one. Of two spellings the lesser is kept, so that the order of the inputs does not matter.
 */
bool space_join_name(struct space *space, size_t column, const char *name);

struct space space_copy(const struct space *space);
/* Forgets the columns and their scales. */
void space_clear(struct space *space);
void space_free(struct space *space);
