/* From rows to points. */
#include <math.h>

#include "cli/coordinates.h"
#include "points/key_table.h"

/* Returns whether every value is in range. The column is a copy, so that its type is a constant. */
static inline bool values_copy(struct column column, enum column_type type, size_t count,
                               double *to, size_t stride)
{
    column.type = type;
    uint64_t beyond = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        double value = to[row * stride] = column_double(&column, row);
        beyond |= word_of_double(COORDINATE_MAX) - (word_of_double(value) & INT64_MAX);
    }
    return !(beyond >> 63);
}

/* Copies the columns as they are, and says whether every value is there and in range. */
static bool rows_copy(const struct coordinates *coordinates, const struct batch *batch,
                      double *points, size_t stride)
{
    bool sound = true;
    for (size_t j = 0; j < coordinates->space.column_count; j++) {
        const struct column *column = &batch->columns[coordinates->indexes[j]];
        sound &= column->type == COLUMN_FLOAT
                     ? values_copy(*column, COLUMN_FLOAT, batch->row_count, points + j, stride)
                     : values_copy(*column, column->type, batch->row_count, points + j, stride);
        sound &= !column->missing || !memchr(column->missing, 1, batch->row_count);
    }
    return sound;
}

static int row_embed(const struct coordinates *coordinates, const struct batch *batch, size_t row,
                     double *point, struct error *error)
{
    const struct space *space = &coordinates->space;
    for (size_t j = 0; j < space->column_count; j++)
        if (column_is_missing(&batch->columns[coordinates->indexes[j]], row))
            return batch_error(batch, row, error,
                               "column %s has no value; --skip-missing passes over such rows",
                               space->names[j]);
    struct error cause;
    if (space_embed(space, point, point, &cause) < 0)
        return batch_error(batch, row, error, "%s", cause.text);
    return 0;
}

static bool value_is_gap(const struct column *column, size_t row)
{
    return column_is_missing(column, row) || isnan(column_double(column, row));
}

bool coordinates_have_gap(const struct coordinates *coordinates, const struct batch *batch,
                          size_t row)
{
    for (size_t j = 0; j < coordinates->space.column_count; j++)
        if (value_is_gap(&batch->columns[coordinates->indexes[j]], row))
            return true;
    return coordinates->weight_name &&
           value_is_gap(&batch->columns[coordinates->weight_index], row);
}

static int weight_read(const struct coordinates *coordinates, const struct batch *batch, size_t row,
                       double *weight, struct error *error)
{
    *weight = 1;
    if (!coordinates->weight_name)
        return 0;
    const struct column *column = &batch->columns[coordinates->weight_index];
    if (column_is_missing(column, row))
        return batch_error(batch, row, error, "the weight has no value");
    *weight = column_double(column, row);
    if (*weight != 0 && !(*weight >= WEIGHT_MIN && *weight <= WEIGHT_MAX))
        return batch_error(batch, row, error, "a weight is 0, or from %g to %g, not %g", WEIGHT_MIN,
                           WEIGHT_MAX, *weight);
    return 0;
}

/* Makes points of the rows that were copied from `first` on, and closes up those that are none. */
static int rows_finish(const struct coordinates *coordinates, const struct batch *batch,
                       bool embedded, struct point_set *points, size_t first, struct error *error)
{
    points->count = first;
    for (size_t row = 0; row < batch->row_count; row++) {
        double weight, *point = point_set_point(points, first + row);
        if (coordinates->skip_missing && coordinates_have_gap(coordinates, batch, row))
            continue;
        if ((!embedded && row_embed(coordinates, batch, row, point, error) < 0) ||
            weight_read(coordinates, batch, row, &weight, error) < 0)
            return -1;
        if (weight == 0)
            continue;
        if (points->count != first + row)
            memcpy(point_set_point(points, points->count), point,
                   points->dimensions * sizeof *point);
        points->weights[points->count++] = weight;
    }
    return 0;
}

int coordinates_read(const struct coordinates *coordinates, const struct batch *batch,
                     struct point_set *points, struct error *error)
{
    if (!batch->row_count)
        return 0;
    if (!coordinates->indexes)
        return batch_error(batch, 0, error, "no column holds numbers");
    for (size_t j = 0; j < coordinates->space.column_count; j++)
        if (batch->columns[coordinates->indexes[j]].type > COLUMN_FLOAT)
            return batch_error(batch, 0, error, "column %s does not hold single numbers",
                               coordinates->space.names[j]);
    points->dimensions = space_dimensions(&coordinates->space);
    size_t first = point_set_extend(points, batch->row_count);
    bool done = rows_copy(coordinates, batch, point_set_point(points, first), points->dimensions) &&
                space_is_plain(&coordinates->space);
    if (!done || coordinates->weight_name)
        return rows_finish(coordinates, batch, done, points, first, error);
    for (size_t i = first; i < points->count; i++)
        points->weights[i] = 1;
    return 0;
}

int coordinates_append(const struct coordinates *coordinates, const struct batch *batch,
                       struct point_set *points, struct error *error)
{
    struct converted_batch numbers;
    int result = coordinates_convert(coordinates, batch, &numbers, error);
    if (result == 0)
        result = coordinates_read(coordinates, &numbers.batch, points, error);
    converted_batch_free(&numbers);
    return result;
}

struct loading {
    struct coordinates *coordinates;
    struct point_set points;
};

static int loading_on_schema(void *context, struct schema *schema, struct error *error)
{
    return coordinates_on_schema(((struct loading *)context)->coordinates, schema, error);
}

static int loading_rows(void *context, unsigned worker, const struct batch *batch,
                        struct error *error)
{
    (void)worker;
    struct loading *loading = context;
    if (coordinates_settle(loading->coordinates, batch, error) < 0)
        return -1;
    return coordinates_append(loading->coordinates, batch, &loading->points, error);
}

struct point_set coordinates_load(struct coordinates *coordinates, struct tables *tables,
                                  char *const *paths, size_t path_count)
{
    struct loading loading = {.coordinates = coordinates};
    tables_read(tables, paths, path_count,
                &(struct consumer){.context = &loading,
                                   .schema = loading_on_schema,
                                   .rows = loading_rows,
                                   .names = coordinates_given_names(coordinates)});
    loading.points.dimensions = space_dimensions(&coordinates->space);
    return loading.points;
}

struct point_set coordinates_load_centres(const struct space *space, char *path)
{
    struct coordinates coordinates = {.of_centres = true, .space = space_copy(space)};
    struct point_set centres = coordinates_load(&coordinates, &(struct tables){0}, &path, 1);
    coordinates_free(&coordinates);
    return centres;
}
