/* From rows to points. */
#include <math.h>

#include "cli/coordinates.h"

/* Copies the columns as they are, and says whether every value is there and in range. */
static bool rows_copy(const struct coordinates *coordinates, const struct batch *batch,
                      double *points, size_t stride)
{
    bool sound = true;
    for (size_t j = 0; j < coordinates->space.column_count; j++) {
        const struct column *column = &batch->columns[coordinates->indexes[j]];
        for (size_t row = 0, count = batch->row_count; row < count; row++) {
            double value = column_double(column, row);
            points[row * stride + j] = value;
            sound &= fabs(value) <= COORDINATE_MOST;
        }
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
            return batch_error(batch, row, error, "column %s has no value", space->names[j]);
    struct error cause;
    if (space_embed(space, point, point, &cause) < 0)
        return batch_error(batch, row, error, "%s", cause.text);
    return 0;
}

/* Gives the points from `first` on their weights, and closes the gaps of those that have none. */
static int weights_read(const struct coordinates *coordinates, const struct batch *batch,
                        struct cloud *points, size_t first, struct error *error)
{
    const struct column *column = &batch->columns[coordinates->weight_index];
    points->count = first;
    for (size_t row = 0; row < batch->row_count; row++) {
        double weight = column_double(column, row);
        if (column_is_missing(column, row))
            return batch_error(batch, row, error, "the weight has no value");
        if (weight == 0)
            continue;
        if (!(weight >= WEIGHT_LEAST && weight <= WEIGHT_MOST))
            return batch_error(batch, row, error, "a weight is 0, or from %g to %g, not %g",
                               WEIGHT_LEAST, WEIGHT_MOST, weight);
        if (points->count != first + row)
            memcpy(cloud_point(points, points->count), cloud_point(points, first + row),
                   points->dimensions * sizeof(double));
        points->weights[points->count++] = weight;
    }
    return 0;
}

int coordinates_read(const struct coordinates *coordinates, const struct batch *batch,
                     struct cloud *points, struct error *error)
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
    size_t first = cloud_extend(points, batch->row_count);
    bool done = rows_copy(coordinates, batch, cloud_point(points, first), points->dimensions) &&
                space_is_plain(&coordinates->space);
    for (size_t row = 0; !done && row < batch->row_count; row++)
        if (row_embed(coordinates, batch, row, cloud_point(points, first + row), error) < 0)
            return -1;
    if (coordinates->weight_name)
        return weights_read(coordinates, batch, points, first, error);
    for (size_t i = first; i < points->count; i++)
        points->weights[i] = 1;
    return 0;
}

struct loading {
    struct coordinates *coordinates;
    struct cloud points;
};

static int loading_offer(void *context, struct offer *offer, struct error *error)
{
    return coordinates_offer(((struct loading *)context)->coordinates, offer, error);
}

static int loading_rows(void *context, unsigned worker, const struct batch *batch,
                        struct error *error)
{
    (void)worker;
    struct loading *loading = context;
    return coordinates_read(loading->coordinates, batch, &loading->points, error);
}

struct cloud coordinates_load(struct coordinates *coordinates, struct tables *tables,
                              char *const *paths, size_t path_count)
{
    struct loading loading = {.coordinates = coordinates};
    tables_read(tables, paths, path_count,
                &(struct consumer){.context = &loading,
                                   .offer = loading_offer,
                                   .rows = loading_rows,
                                   .names = coordinates_given_names(coordinates)});
    loading.points.dimensions = space_dimensions(&coordinates->space);
    return loading.points;
}

struct cloud coordinates_load_centres(const struct space *space, char *path)
{
    struct coordinates coordinates = {.of_centres = true, .space = space_copy(space)};
    struct cloud centres = coordinates_load(&coordinates, &(struct tables){0}, &path, 1);
    coordinates_free(&coordinates);
    return centres;
}
