/* Rows with their labels, as they come or after they have been held. */
#include "cmd/peaks/label.h"

#include <math.h>

#include "table/builder.h"

void label_project(struct schema *schema)
{
    schema->want_empty_rows = true;
    for (size_t i = 0; schema->head->table_count && i < schema->head->tables[0].field_count; i++)
        schema->projections[i] =
            schema->projections[i] == PROJECT_FLOAT ? PROJECT_NUMBER : PROJECT_ANY;
}

/* The label replaces a column called peak, or else comes last. */
static size_t label_column(const struct table *table)
{
    size_t index;
    return table_find_exact(table, "peak", &index) ? index : table->field_count;
}

int label_head(struct writer *writer, const struct table *table, const struct origin *origin,
               struct error *error)
{
    size_t column = label_column(table), count = MAX(table->field_count, column + 1);
    struct field *fields = memory_new(count, sizeof *fields);
    for (size_t i = 0; i < count; i++)
        fields[i] = i == column ? (struct field){"peak", COLUMN_INT} : table->fields[i];
    int result =
        writer_head(writer, &(struct head){"", 1, &(struct table){"points", count, fields}}, error);
    if (origin && origin->in_tree)
        writer_origin(writer, origin);
    free(fields);
    return result;
}

static int labels_find(const struct batch *batch, const struct coordinates *coordinates,
                       struct solution *solution, double most, int64_t *labels, struct error *error)
{
    struct point_set points = {0};
    bool any = solution->peaks.points.count > 0;
    int result = any ? coordinates_read(coordinates, batch, &points, error) : 0;
    if (result == 0)
        solution_label(solution, &points, most, labels);
    /* The labels move back to their rows, around those that have gaps. */
    for (size_t rows = batch->row_count, left = points.count; result == 0 && left < rows; rows--)
        labels[rows - 1] =
            left && !coordinates_have_gap(coordinates, batch, rows - 1) ? labels[--left] : -1;
    point_set_free(&points);
    return result;
}

int label_rows(struct writer *writer, const struct table *table, const struct batch *batch,
               const struct coordinates *coordinates, struct solution *solution, double most,
               struct error *error)
{
    size_t column = label_column(table), count = MAX(table->field_count, column + 1);
    int64_t *labels = memory_new(batch->row_count, sizeof *labels);
    struct column *columns = memory_new(count, sizeof *columns);
    struct converted_batch numbers;
    int result = coordinates_convert(coordinates, batch, &numbers, error);
    for (size_t i = 0; i < count; i++)
        columns[i] = i == column ? (struct column){.type = COLUMN_INT, .values = labels}
                                 : numbers.batch.columns[i];
    if (result == 0)
        result = labels_find(&numbers.batch, coordinates, solution, most, labels, error);
    if (result == 0)
        result = writer_rows(
            writer, &(struct batch){.row_count = batch->row_count, .columns = columns}, error);
    converted_batch_free(&numbers);
    free(columns);
    free(labels);
    return result;
}

/* Each batch is held by itself, since the types of its columns are its own. */
struct held_batch {
    struct builder *rows;
    struct table *table;
    size_t *indexes; /* of the coordinates */
};

void held_rows_on_schema(struct held_rows *held, struct schema *schema)
{
    label_project(schema);
    free(held->table);
    held->table = schema->head->table_count ? table_copy(&schema->head->tables[0]) : NULL;
}

void held_rows_add(struct held_rows *held, const struct batch *batch,
                   const struct coordinates *coordinates)
{
    size_t count = held->table->field_count;
    struct field *fields = memory_new(count, sizeof *fields);
    for (size_t i = 0; i < count; i++)
        fields[i] = (struct field){held->table->fields[i].name, batch->columns[i].type};
    struct builder *rows = builder_new(&(struct table){"points", count, fields});
    builder_append(rows, batch, NULL);
    free(fields);
    held->batches =
        memory_grow(held->batches, &held->capacity, held->count + 1, sizeof *held->batches);
    held->batches[held->count++] = (struct held_batch){
        rows, table_copy(held->table),
        memory_copy(coordinates->indexes, coordinates->space.column_count * sizeof(size_t))};
}

static void batches_drop(struct held_rows *held)
{
    for (size_t i = 0; i < held->count; i++) {
        builder_free(held->batches[i].rows);
        free(held->batches[i].table);
        free(held->batches[i].indexes);
    }
    held->count = 0;
}

int held_rows_write(struct held_rows *held, struct writer *writer, const struct space *space,
                    struct solution *solution, struct error *error)
{
    int result = !held->count && held->table ? label_head(writer, held->table, NULL, error) : 0;
    for (size_t i = 0; i < held->count && result == 0; i++) {
        const struct held_batch *kept = &held->batches[i];
        struct coordinates coordinates = {
            .skip_missing = true, .space = *space, .indexes = kept->indexes};
        struct batch batch = builder_batch(kept->rows);
        batch.origin = &(struct origin){.file = "the input"};
        result = label_head(writer, kept->table, NULL, error);
        if (result == 0)
            result =
                label_rows(writer, kept->table, &batch, &coordinates, solution, INFINITY, error);
    }
    batches_drop(held);
    return result;
}

void held_rows_free(struct held_rows *held)
{
    batches_drop(held);
    free(held->batches);
    free(held->table);
}
