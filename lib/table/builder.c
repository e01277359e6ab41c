/* A table that owns its values and grows a value or a batch at a time. */
#include "table/builder.h"

#include "table/cells.h"

struct builder {
    struct table *table;
    struct cells *cells;
    struct column *columns;
};

struct builder *builder_new(const struct table *table)
{
    size_t count = table->field_count;
    struct builder *builder = memory_new(1, sizeof *builder);
    builder->cells = memory_new(count, sizeof *builder->cells);
    builder->columns = memory_new(count, sizeof *builder->columns);
    builder->table = table_copy(table);
    for (size_t i = 0; i < count; i++)
        builder->cells[i].type = table->fields[i].type;
    return builder;
}

void builder_free(struct builder *builder)
{
    if (!builder)
        return;
    for (size_t i = 0; i < builder->table->field_count; i++)
        cells_free(&builder->cells[i]);
    free(builder->table);
    free(builder->cells);
    free(builder->columns);
    free(builder);
}

void builder_clear(struct builder *builder)
{
    for (size_t i = 0; i < builder->table->field_count; i++)
        cells_reset(&builder->cells[i], builder->cells[i].type);
}

void builder_int(struct builder *builder, size_t column, int64_t value)
{
    struct cells *cells = &builder->cells[column];
    if (cells->type != COLUMN_INT) {
        builder_float(builder, column, (double)value);
        return;
    }
    buffer_put_u64(&cells->values, (uint64_t)value);
    cells->count++;
}

void builder_float(struct builder *builder, size_t column, double value)
{
    struct cells *cells = &builder->cells[column];
    if (cells->type == COLUMN_FLOAT32)
        buffer_put(&cells->values, &(float){(float)value}, sizeof(float));
    else
        buffer_put_double(&cells->values, value);
    cells->count++;
}

void builder_text(struct builder *builder, size_t column, struct span text)
{
    cells_put(&builder->cells[column], text.data, text.length);
}

void builder_array(struct builder *builder, size_t column, const void *elements, size_t count)
{
    cells_put(&builder->cells[column], elements, count);
}

void builder_missing(struct builder *builder, size_t column)
{
    cells_put_missing(&builder->cells[column]);
}

void builder_copy(struct builder *builder, size_t column, const struct column *from, size_t row)
{
    cells_append(&builder->cells[column], from, row, 1);
}

void builder_append(struct builder *builder, const struct batch *batch, const size_t *order)
{
    for (size_t i = 0; i < builder->table->field_count; i++) {
        struct cells *cells = &builder->cells[i];
        const struct column *from = &batch->columns[order ? order[i] : i];
        if (from->type != cells->type && column_has_values(from, batch->row_count)) {
            struct column held = cells_column(cells);
            bool settled = column_has_values(&held, cells->count);
            cells_retype(cells, settled ? column_type_widen(cells->type, from->type) : from->type);
            ((struct field *)builder->table->fields)[i].type = cells->type;
        }
        cells_append(cells, from, 0, batch->row_count);
    }
}

const struct table *builder_table(const struct builder *builder)
{
    return builder->table;
}

struct batch builder_batch(struct builder *builder)
{
    for (size_t i = 0; i < builder->table->field_count; i++)
        builder->columns[i] = cells_column(&builder->cells[i]);
    return (struct batch){.row_count = builder->table->field_count ? builder->cells[0].count : 0,
                          .columns = builder->columns};
}
