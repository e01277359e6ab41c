/* Turning a chunk of a format's rows into batches: wanted values are gathered, and then typed. */
#include "formats/batcher.h"

#include "formats/arrays.h"
#include "table/value.h"

enum { ROWS_MAX = 2048, CELLS_MAX = 1 << 18, SHOWN_MAX = 60 };
/* Numbers are read from their ends, with loads that reach this far back. */
enum { LEAD = 32 };
enum { SHORT_MAX = 2 * sizeof(byte_vector) };

/* One column's values. Those that are to be typed have a byte between them, as cells do. */
struct gathered {
    size_t column, slot;
    bool is_typed, has_missing;
    bool has_truths; /* some values are JSON's true or false, and `spellings` says which */
    size_t short_room;
    struct buffer text;
    uint32_t *bounds;
    uint8_t *missing, *spellings;
    struct column_buffers buffers;
};

void batcher_free(struct batcher *batcher)
{
    for (size_t i = 0; i < batcher->gathered_count; i++) {
        struct gathered *gathered = &batcher->gathered[i];
        buffer_free(&gathered->text);
        free(gathered->bounds);
        free(gathered->missing);
        free(gathered->spellings);
        column_buffers_free(&gathered->buffers);
    }
    free(batcher->gathered);
    free(batcher->lines);
    free(batcher->columns);
    buffer_free(&batcher->written);
    buffer_free(&batcher->written_ends);
    buffer_free(&batcher->chunk.text);
    row_scan_free(&batcher->scan);
}

static void batcher_prepare(struct batcher *batcher, const struct row_plan *plan)
{
    const struct keys *keys = &plan->input->keys;
    size_t count = keys->table.field_count;
    batcher->columns = memory_new(count + 1, sizeof *batcher->columns);
    batcher->gathered = memory_new(count, sizeof *batcher->gathered);
    for (size_t i = 0; i < count; i++) {
        const struct row_key *key = keys_at(keys, keys->slots[i]);
        enum projection projection = plan->projections[i];
        bool is_text = projection == PROJECT_TEXT ||
                       (projection == PROJECT_ANY &&
                        (key->type == COLUMN_TEXT || (!key->type && key->value_count)));
        if (projection != PROJECT_NONE)
            batcher->gathered[batcher->gathered_count++] =
                (struct gathered){.column = i,
                                  .slot = keys->slots[i],
                                  .is_typed = !is_text,
                                  .has_truths = key->has_truths};
    }
    size_t rows = batcher->row_capacity =
        MIN(ROWS_MAX, CELLS_MAX / (batcher->gathered_count + 1) + 1);
    batcher->lines = memory_new(rows, sizeof *batcher->lines);
    for (size_t i = 0; i < batcher->gathered_count; i++) {
        struct gathered *gathered = &batcher->gathered[i];
        gathered->bounds = memory_new(rows + 1, sizeof *gathered->bounds);
        gathered->missing = memory_new(rows, 1);
        gathered->spellings = gathered->has_truths ? memory_new(rows, 1) : NULL;
        batcher->has_truths |= gathered->has_truths;
        gathered->short_room = (rows + 1) * (SHORT_MAX + 1);
        buffer_put_zeros(&gathered->text, LEAD + gathered->short_room);
        gathered->bounds[0] = gathered->is_typed ? LEAD : 0;
    }
}

void batcher_rewind(struct batcher *batcher, const struct row_plan *plan)
{
    if (!batcher->columns)
        batcher_prepare(batcher, plan);
    row_scan_start(&batcher->scan, plan->input, buffer_span(&batcher->chunk.text));
    batcher->row = batcher->row_count = 0;
}

static __attribute__((noinline)) void long_value_copy(struct buffer *text, size_t at,
                                                      struct span value, size_t room)
{
    text->length = at;
    buffer_put(text, value.data, value.length);
    buffer_reserve(text, room);
}

/* The text always has room for a batch of short values, which are copied at one fixed length. */
static inline void value_gather(struct gathered *gathered, size_t row, struct span *taken)
{
    struct span value = *taken;
    uint32_t *bounds = gathered->bounds + row;
    size_t at = bounds[0];
    *taken = (struct span){0};
    bounds[1] = (uint32_t)(at + value.length + gathered->is_typed);
    if (!value.data)
        gathered->missing[row] = gathered->has_missing = true;
    else if (value.length <= SHORT_MAX)
        memcpy(gathered->text.data + at, value.data, SHORT_MAX);
    else
        long_value_copy(&gathered->text, at, value, gathered->short_room);
    gathered->text.data[at + value.length] = '\n';
}

static void written_gather(struct batcher *batcher)
{
    struct span row = batcher->scan.written;
    buffer_put(&batcher->written, row.data, row.length);
    if (row.data[row.length - 1] != '\n')
        buffer_put_u8(&batcher->written, '\n');
    buffer_put_u32(&batcher->written_ends, (uint32_t)batcher->written.length);
}

static void truths_gather(struct batcher *batcher, size_t row)
{
    for (size_t i = 0; i < batcher->gathered_count; i++) {
        struct gathered *gathered = &batcher->gathered[i];
        if (gathered->has_truths)
            gathered->spellings[row] =
                value_is_truth(batcher->scan.values[gathered->slot]) ? SPELLING_BARE : 0;
    }
}

static void rows_gather(struct batcher *batcher, const struct row_plan *plan)
{
    struct row_scan *scan = &batcher->scan;
    struct gathered *first = batcher->gathered, *end = first + batcher->gathered_count;
    size_t row = 0;
    batcher->written.length = batcher->written_ends.length = 0;
    buffer_put_u32(&batcher->written_ends, 0);
    for (struct gathered *gathered = first; gathered < end; gathered++) {
        if (gathered->has_missing)
            memset(gathered->missing, 0, batcher->row_capacity);
        gathered->has_missing = false;
    }
    for (; row < batcher->row_capacity; row++) {
        int status = row_scan_next(scan, batcher->chunk.first_line, &batcher->fault);
        batcher->failed = status < 0;
        if (status <= 0)
            break;
        batcher->lines[row] = scan->written_line;
        if (batcher->has_truths)
            truths_gather(batcher, row);
        for (struct gathered *gathered = first; gathered < end; gathered++)
            value_gather(gathered, row, &scan->values[gathered->slot]);
        if (plan->want_lines)
            written_gather(batcher);
    }
    for (struct gathered *gathered = first; gathered < end; gathered++) {
        gathered->text.length = gathered->bounds[row];
        text_pad(&gathered->text);
    }
    batcher->row = 0;
    batcher->row_count = row;
}

static int value_refuse(const struct batcher *batcher, const char *name, struct span value,
                        struct error *error)
{
    char shown[SHOWN_MAX + 1] = "";
    for (size_t i = 0; i < MIN(value.length, SHOWN_MAX); i++)
        shown[i] = (char)((unsigned char)value.data[i] < ' ' ? '?' : value.data[i]);
    return batch_error(&batcher->batch, 0, error, "column %s: \"%s%s\" %s", name, shown,
                       value.length > SHOWN_MAX ? "..." : "",
                       text_number_fault(value, batcher->place.marks));
}

/* Lowers the count to the rows that the column can give. */
static int column_make(struct batcher *batcher, const struct row_plan *plan,
                       struct gathered *gathered, size_t *count, struct error *error)
{
    const struct keys *keys = &plan->input->keys;
    struct column *column = &batcher->columns[gathered->column];
    struct cell_slice slice = {.text = gathered->text.data,
                               .bounds = gathered->bounds + batcher->row,
                               .stride = 1,
                               .count = *count};
    enum projection projection = plan->projections[gathered->column];
    enum column_type type = keys_at(keys, gathered->slot)->type;
    bool may_be_arrays =
        column_type_is_array(type) && (projection == PROJECT_ANY || projection == PROJECT_NUMBER);
    if (!gathered->is_typed)
        *column = (struct column){COLUMN_TEXT, .values = slice.text, .offsets = slice.bounds};
    else if (!may_be_arrays || !arrays_read(column, &gathered->buffers, &slice))
        *count = text_column_read(column, &gathered->buffers, &slice, projection,
                                  !type                        ? COLUMN_INT
                                  : column_type_is_array(type) ? COLUMN_TEXT
                                                               : type,
                                  batcher->place.marks);
    if (*count == 0)
        return value_refuse(batcher, keys->fields[gathered->column].name, slice_cell(&slice, 0),
                            error);
    if (column->type == COLUMN_TEXT && gathered->has_missing)
        column->missing = gathered->missing + batcher->row;
    if (column->type == COLUMN_TEXT && gathered->has_truths)
        column->spellings = gathered->spellings + batcher->row;
    return 0;
}

static int columns_make(struct batcher *batcher, const struct row_plan *plan, size_t *count,
                        struct error *error)
{
    for (size_t i = 0; i < batcher->gathered_count; i++)
        if (column_make(batcher, plan, &batcher->gathered[i], count, error) < 0)
            return -1;
    for (size_t i = 0; i < batcher->gathered_count; i++) {
        struct column *column = &batcher->columns[batcher->gathered[i].column];
        if (column->missing && !memchr(column->missing, 1, *count))
            column->missing = NULL;
    }
    if (plan->want_lines)
        batcher->columns[plan->input->keys.table.field_count] = (struct column){
            COLUMN_TEXT, .values = batcher->written.data,
            .offsets = (const uint32_t *)(const void *)batcher->written_ends.data + batcher->row};
    return 0;
}

int batcher_next(struct batcher *batcher, const struct row_plan *plan, size_t limit,
                 struct error *error)
{
    if (batcher->row == batcher->row_count && !batcher->failed)
        rows_gather(batcher, plan);
    if (batcher->row == batcher->row_count) {
        if (batcher->failed)
            *error = batcher->fault;
        return batcher->failed ? -1 : 0;
    }
    size_t tried = MIN(limit, batcher->row_count - batcher->row);
    if (batcher->row_limit)
        tried = MIN(tried, batcher->row_limit);
    size_t count = tried;
    batcher->place = (struct place){.is_text = true,
                                    .first = batcher->chunk.first_line,
                                    .offsets = batcher->lines + batcher->row};
    batcher->batch = (struct batch){
        .columns = batcher->columns, .origin = plan->origin, .place = &batcher->place};
    if (columns_make(batcher, plan, &count, error) < 0)
        return -1;
    /* Rows past a change of type are typed again. The limit keeps that waste in proportion. */
    if (count < tried || batcher->row_limit)
        batcher->row_limit = 4 * count;
    batcher->row += batcher->batch.row_count = count;
    return 1;
}
