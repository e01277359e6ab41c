/* Heads and batches as the payloads of TABLES and ROWS frames. */
#include "records/payload.h"

#include "base/cursor.h"
#include "records/frame.h"

enum { HAS_MISSING = 0x80, HAS_SPELLINGS = 0x40, HAS_ONE_SPELLING = 0x20, FORM_TYPE = 0x1f };

static void name_put(struct buffer *out, const char *name)
{
    buffer_put(out, name ? name : "", name ? strlen(name) + 1 : 1);
}

static const char *name_take(struct cursor *cursor)
{
    return cursor_take(cursor, (cursor->left ? strnlen(cursor->at, cursor->left) : 0) + 1).data;
}

void head_encode(const struct head *head, struct buffer *out)
{
    name_put(out, head->maker);
    buffer_put_varint(out, head->table_count);
    for (size_t t = 0; t < head->table_count; t++) {
        const struct table *table = &head->tables[t];
        name_put(out, table->name);
        buffer_put_varint(out, table->field_count);
        for (size_t i = 0; i < table->field_count; i++) {
            buffer_put_u8(out, (uint8_t)table->fields[i].type);
            name_put(out, table->fields[i].name);
        }
    }
}

static void fields_take(struct stored_head *stored, struct cursor *cursor, size_t count,
                        size_t *capacity)
{
    stored->fields =
        memory_grow(stored->fields, capacity, stored->field_count + count, sizeof *stored->fields);
    for (size_t i = 0; i < count; i++) {
        uint8_t type = cursor_u8(cursor);
        if (type < COLUMN_INT || type > COLUMN_FLOAT_ARRAY)
            cursor_fail(cursor);
        stored->fields[stored->field_count++] = (struct field){name_take(cursor), type};
    }
}

static int head_take(struct stored_head *stored, struct cursor *cursor, struct error *error)
{
    const char *maker = name_take(cursor);
    size_t table_count = cursor_count(cursor), capacity = 0;
    if (table_count > HEAD_TABLES_MAX)
        return error_set(error, "more than the limit of %d tables", HEAD_TABLES_MAX);
    stored->tables = memory_new(table_count, sizeof *stored->tables);
    for (size_t t = 0; t < table_count; t++) {
        stored->tables[t].name = name_take(cursor);
        size_t count = stored->tables[t].field_count = cursor_count(cursor);
        if (stored->field_count + count > HEAD_FIELDS_MAX)
            return error_set(error, "more than the limit of %d columns", HEAD_FIELDS_MAX);
        fields_take(stored, cursor, count, &capacity);
    }
    if (!cursor_done(cursor) || table_count == 0)
        return error_set(error, "damaged records: malformed tables");
    for (size_t t = 0, first = 0; t < table_count; first += stored->tables[t++].field_count)
        stored->tables[t].fields = stored->fields + first;
    stored->head = (struct head){maker, table_count, stored->tables};
    return 0;
}

int head_decode(struct stored_head *stored, struct span payload, struct error *error)
{
    struct stored_head fresh = {0};
    buffer_put(&fresh.payload, payload.data, payload.length);
    struct cursor cursor = cursor_of(buffer_span(&fresh.payload));
    int status = head_take(&fresh, &cursor, error);
    stored_head_free(stored);
    if (status < 0)
        stored_head_free(&fresh);
    else
        *stored = fresh;
    return status;
}

void stored_head_free(struct stored_head *stored)
{
    buffer_free(&stored->payload);
    free(stored->tables);
    free(stored->fields);
    *stored = (struct stored_head){0};
}

size_t rows_size(const struct batch *batch, size_t field_count, size_t first, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < field_count; i++) {
        const struct column *column = &batch->columns[i];
        size_t width = column_type_width(column->type);
        if (column_type_is_number(column->type))
            size += count * width;
        else
            size += count * sizeof(uint32_t) +
                    (column->offsets[first + count] - column->offsets[first]) * width;
    }
    return size;
}

static void padding_put(struct buffer *out, size_t start)
{
    memset(buffer_reserve(out, FRAME_ALIGNMENT), 0, FRAME_ALIGNMENT);
    out->length += (start - out->length) % FRAME_ALIGNMENT;
}

static bool has_missing(const struct column *column, size_t first, size_t count)
{
    return column->missing && memchr(column->missing + first, 1, count);
}

static uint8_t spellings_form(const struct column *column, size_t first, size_t count)
{
    if (!column->spellings || !count)
        return 0;
    const uint8_t *spellings = column->spellings + (column->spelled_alike ? 0 : first);
    if (!column->spelled_alike && memcmp(spellings, spellings + 1, count - 1) != 0)
        return HAS_SPELLINGS;
    return *spellings ? HAS_ONE_SPELLING : 0;
}

/* A missing number is stored as zero, so that equal tables are equal bytes. */
static void numbers_put(const struct column *column, size_t count, struct buffer *out)
{
    size_t width = column_type_width(column->type), start = out->length;
    buffer_put(out, column->values, count * width);
    for (size_t row = 0; column->missing && row < count; row++)
        if (column->missing[row])
            memset(out->data + start + row * width, 0, width);
}

static void sequences_put(const struct column *column, size_t count, struct buffer *out,
                          size_t start)
{
    size_t width = column_type_width(column->type), size = (count + 1) * sizeof(uint32_t);
    uint32_t base = column->offsets[0], length = column->offsets[count] - base;
    char *offsets = buffer_reserve(out, size);
    for (size_t row = 0; row <= count; row++)
        memcpy(offsets + row * sizeof base, &(uint32_t){column->offsets[row] - base}, sizeof base);
    out->length += size;
    padding_put(out, start);
    if (length)
        buffer_put(out, (const char *)column->values + base * width, length * width);
}

void rows_encode(const struct batch *batch, size_t field_count, size_t first, size_t count,
                 struct buffer *out)
{
    size_t start = out->length;
    buffer_put_varint(out, batch->table);
    buffer_put_varint(out, count);
    size_t forms = out->length;
    for (size_t i = 0; i < field_count; i++) {
        const struct column *column = &batch->columns[i];
        buffer_put_u8(out, column->type | (has_missing(column, first, count) ? HAS_MISSING : 0) |
                               spellings_form(column, first, count));
    }
    padding_put(out, start);
    for (size_t i = 0; i < field_count; i++) {
        struct column column = column_from_row(&batch->columns[i], first);
        if (out->data[forms + i] & HAS_MISSING) {
            buffer_put(out, column.missing, count);
            padding_put(out, start);
        }
        if (out->data[forms + i] & (HAS_SPELLINGS | HAS_ONE_SPELLING)) {
            buffer_put(out, column.spellings, out->data[forms + i] & HAS_SPELLINGS ? count : 1);
            padding_put(out, start);
        }
        if (column_type_is_number(column.type))
            numbers_put(&column, count, out);
        else
            sequences_put(&column, count, out, start);
        padding_put(out, start);
    }
}

/* Takes `length` bytes and their padding. Returns NULL if they are not all there. */
static const void *block_take(struct cursor *cursor, uint64_t length)
{
    const char *block = cursor->at;
    cursor_take(cursor, length + -length % FRAME_ALIGNMENT);
    return cursor->failed ? NULL : block;
}

static bool column_take(struct cursor *cursor, uint8_t form, size_t count, struct column *column)
{
    *column = (struct column){.type = form & FORM_TYPE, .spelled_alike = form & HAS_ONE_SPELLING};
    unsigned wrong = 0;
    if (form & HAS_MISSING)
        column->missing = block_take(cursor, count);
    for (size_t row = 0; column->missing && row < count; row++)
        wrong |= column->missing[row] >> 1;
    if (form & (HAS_SPELLINGS | HAS_ONE_SPELLING))
        column->spellings = block_take(cursor, column->spelled_alike ? 1 : count);
    uint64_t length = count;
    if (!column_type_is_number(column->type)) {
        const uint32_t *offsets = block_take(cursor, (count + 1) * sizeof *offsets);
        if (!offsets || offsets[0] != 0)
            return false;
        for (size_t row = 0; row < count; row++)
            wrong |= offsets[row] > offsets[row + 1];
        column->offsets = offsets;
        length = offsets[count];
    }
    column->values = block_take(cursor, length * column_type_width(column->type));
    return column->values && !wrong;
}

int rows_decode(struct span payload, const struct head *head, struct column *columns,
                struct batch *batch, struct error *error)
{
    if (head->table_count == 0)
        return error_set(error, "damaged records: rows come before their tables");
    struct cursor cursor = cursor_of(payload);
    *batch = (struct batch){.table = cursor_bounded(&cursor, head->table_count - 1)};
    batch->row_count = cursor_bounded(&cursor, BATCH_ROWS_MAX);
    batch->columns = columns;
    const struct table *table = &head->tables[batch->table];
    const uint8_t *forms = (const uint8_t *)cursor_take(&cursor, table->field_count).data;
    cursor_take(&cursor, (cursor.left - payload.length) % FRAME_ALIGNMENT);
    for (size_t i = 0; i < table->field_count && !cursor.failed; i++)
        if ((forms[i] & FORM_TYPE) != (int)table->fields[i].type ||
            !column_take(&cursor, forms[i], batch->row_count, &columns[i]))
            cursor_fail(&cursor);
    if (!cursor_done(&cursor))
        return error_set(error, "damaged records: rows do not fit their table");
    return 0;
}
