/* Reading coordinates that may have units, and refusing a column whose values are in several. */
#include <stdatomic.h>

#include "cli/coordinates.h"
#include "table/units.h"
#include "table/value.h"

enum { SEEN_BARE = 1, SEEN_BYTES = 2, SEEN_SECONDS = 4, SEEN_PERCENT = 8 };

struct unit_watch {
    _Atomic unsigned seen[DIMENSIONS_MAX + 1]; /* for each coordinate, and then the weight */
    bool *not_bytes; /* for each field of the input: its name says that bare numbers are no bytes */
};

void coordinates_project(struct coordinates *coordinates, struct schema *schema, size_t count)
{
    const struct table *table = &schema->head->tables[0];
    if (!coordinates->units)
        coordinates->units = memory_new(1, sizeof *coordinates->units);
    free(coordinates->units->not_bytes);
    bool *not_bytes = coordinates->units->not_bytes = memory_new(table->field_count, sizeof(bool));
    for (size_t j = 0; j < count + (coordinates->weight_name != NULL); j++) {
        size_t index = j < count ? coordinates->indexes[j] : coordinates->weight_index;
        struct size_unit unit = column_size_unit(table, index);
        not_bytes[index] = unit.kind == SIZES_STATED || unit.kind == SIZES_UNSTATED;
        schema->projections[index] = not_bytes[index] || table->fields[index].type == COLUMN_TEXT
                                         ? PROJECT_ANY
                                         : PROJECT_FLOAT;
    }
}

/* Zero is the same in every unit. */
static unsigned number_seen(const struct number *number)
{
    return number->real == 0              ? 0
           : number->percent              ? SEEN_PERCENT
           : number->unit == UNIT_BYTES   ? SEEN_BYTES
           : number->unit == UNIT_SECONDS ? SEEN_SECONDS
                                          : SEEN_BARE;
}

/* Notes what a row has shown of a column, and fails if that conflicts with the other rows. */
static int unit_note(const struct coordinates *coordinates, size_t j, size_t index, unsigned kind,
                     const struct batch *batch, size_t row, struct error *error)
{
    struct unit_watch *watch = coordinates->units;
    if (!(kind & ~watch->seen[j]))
        return 0;
    unsigned seen = atomic_fetch_or(&watch->seen[j], kind) | kind, units = seen & ~SEEN_BARE;
    const char *name = j < coordinates->space.column_count ? coordinates->space.names[j]
                                                           : coordinates->weight_name;
    if (units & (units - 1))
        return batch_error(batch, row, error,
                           "column %s mixes sizes, durations or percentages, which have no "
                           "distance between them",
                           name);
    if (watch->not_bytes[index] && seen == (SEEN_BARE | SEEN_BYTES))
        return batch_error(batch, row, error,
                           "column %s mixes sizes with bare numbers that may not be bytes; write "
                           "all in one unit, or give every value its unit",
                           name);
    return 0;
}

/* Makes a column of floats from one of text. Its values and missing marks are one block. */
static int column_convert(const struct coordinates *coordinates, size_t j, size_t index,
                          const struct batch *batch, struct column *made, struct error *error)
{
    const struct column *column = &batch->columns[index];
    double *values = memory_new(batch->row_count, sizeof(double) + 1);
    uint8_t *missing = (uint8_t *)(values + batch->row_count);
    *made = (struct column){.type = COLUMN_FLOAT, .values = values, .missing = missing};
    for (size_t row = 0; row < batch->row_count; row++) {
        struct span text = column_text(column, row);
        struct number number = {0};
        enum number_kind kind = column_is_missing(column, row)
                                    ? NUMBER_MISSING
                                    : batch_number(batch, text, PROJECT_FLOAT, &number);
        if (kind == NUMBER_INVALID)
            return batch_error(batch, row, error, "column %s: \"%.*s\" %s",
                               j < coordinates->space.column_count ? coordinates->space.names[j]
                                                                   : coordinates->weight_name,
                               (int)MIN(text.length, 60), text.data,
                               text_number_fault(text, batch_marks(batch)));
        if ((missing[row] = kind == NUMBER_MISSING))
            continue;
        values[row] = number.real;
        if (unit_note(coordinates, j, index, number_seen(&number), batch, row, error) < 0)
            return -1;
    }
    return 0;
}

static int bare_numbers_note(const struct coordinates *coordinates, size_t j, size_t index,
                             const struct batch *batch, struct error *error)
{
    const struct column *column = &batch->columns[index];
    for (size_t row = 0; row < batch->row_count; row++)
        if (!column_is_missing(column, row) && column_double(column, row) != 0)
            return unit_note(coordinates, j, index, SEEN_BARE, batch, row, error);
    return 0;
}

int coordinates_convert(const struct coordinates *coordinates, const struct batch *batch,
                        struct converted_batch *converted, struct error *error)
{
    *converted = (struct converted_batch){.batch = *batch, .original = batch};
    if (!batch->row_count || !coordinates->indexes || !coordinates->units)
        return 0;
    size_t count = coordinates->space.column_count;
    for (size_t j = 0; j < count + (coordinates->weight_name != NULL); j++) {
        size_t index = j < count ? coordinates->indexes[j] : coordinates->weight_index;
        enum column_type type = converted->batch.columns[index].type;
        if (column_type_is_number(batch->columns[index].type) &&
            coordinates->units->not_bytes[index] &&
            bare_numbers_note(coordinates, j, index, batch, error) < 0)
            return -1;
        if (type != COLUMN_TEXT)
            continue;
        if (!converted->columns) {
            converted->count = coordinates->field_count;
            converted->batch.columns = converted->columns =
                memory_copy(batch->columns, converted->count * sizeof *batch->columns);
        }
        if (column_convert(coordinates, j, index, batch, &converted->columns[index], error) < 0)
            return -1;
    }
    return 0;
}

void converted_batch_free(struct converted_batch *converted)
{
    for (size_t i = 0; i < converted->count; i++)
        if (converted->columns[i].values != converted->original->columns[i].values)
            free((void *)converted->columns[i].values);
    free(converted->columns);
}

void unit_watch_free(struct unit_watch *watch)
{
    if (watch)
        free(watch->not_bytes);
    free(watch);
}
