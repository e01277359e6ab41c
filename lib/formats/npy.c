/* NumPy's .npy files. Their values have types, so a consumer sees them as it sees records. */
#include <math.h>

#include "formats/formats.h"
#include "formats/npy_header.h"
#include "formats/utf8.h"
#include "table/cells.h"
#include "table/value.h"

enum { READ_BYTES = 1 << 17, BATCH_ROWS = 4096 };

struct npy_reader {
    struct reader *reader;
    struct buffer bytes;
    size_t used; /* of the bytes, by rows that were given */
    bool has_header;
    struct npy_header header;
    uint64_t rows_given;

    struct field *fields;
    struct table table;
    struct head head;
    enum projection *projections;
    struct cells *cells, stored;
    struct column *columns;
    struct buffer text;
};

static enum format_match npy_match(const struct reader *reader, struct span start, bool is_all)
{
    (void)reader;
    size_t length = MIN(start.length, strlen(NPY_MAGIC));
    if (length && memcmp(start.data, NPY_MAGIC, length) != 0)
        return FORMAT_DIFFERS;
    return length == strlen(NPY_MAGIC) ? FORMAT_MATCHES
           : is_all                    ? FORMAT_DIFFERS
                                       : FORMAT_UNDECIDED;
}

static void *npy_open(struct reader *reader)
{
    struct npy_reader *npy = memory_new(1, sizeof *npy);
    npy->reader = reader;
    return npy;
}

static void npy_close(void *state)
{
    struct npy_reader *npy = state;
    for (size_t i = 0; i < npy->table.field_count; i++)
        cells_free(&npy->cells[i]);
    cells_free(&npy->stored);
    free(npy->cells);
    free(npy->columns);
    free(npy->projections);
    free(npy->fields);
    map_free(&npy->header.fields);
    buffer_free(&npy->bytes);
    buffer_free(&npy->text);
    free(npy);
}

static enum column_type field_type(const struct npy_field *field)
{
    if (field->kind == 'f')
        return field->size == sizeof(double) ? COLUMN_FLOAT : COLUMN_FLOAT32;
    return field->kind == 'S' || field->kind == 'U' ? COLUMN_TEXT : COLUMN_INT;
}

static int schema_give(struct npy_reader *npy, struct error *error)
{
    memset(npy->projections, 0, npy->table.field_count * sizeof *npy->projections);
    struct schema schema = {
        .head = &npy->head, .origin = &npy->reader->origin, .projections = npy->projections};
    return reader_put_schema(npy->reader, &schema, error);
}

static int header_take(struct npy_reader *npy, struct error *error)
{
    struct map *fields = &npy->header.fields;
    map_free(fields);
    int status = npy_header_parse(&npy->header, buffer_span(&npy->bytes), error);
    if (status <= 0)
        return status < 0 ? error_prefix(error, "%s", npy->reader->origin.file) : 0;
    npy->has_header = true;
    npy->used = npy->header.length;
    npy->fields = memory_new(fields->count, sizeof *npy->fields);
    for (size_t i = 0; i < fields->count; i++)
        npy->fields[i] = (struct field){map_key(fields, i).data, field_type(map_value(fields, i))};
    npy->table = (struct table){"", fields->count, npy->fields};
    npy->head = (struct head){"", 1, &npy->table};
    npy->projections = memory_new(fields->count, sizeof *npy->projections);
    npy->cells = memory_new(fields->count, sizeof *npy->cells);
    npy->columns = memory_new(fields->count, sizeof *npy->columns);
    return schema_give(npy, error);
}

static inline uint64_t bits_load(const char *at, size_t size, bool is_big_endian)
{
    uint64_t bits = 0;
    if (size == sizeof bits)
        memcpy(&bits, at, sizeof bits);
    else
        memcpy(&bits, at, size);
    return is_big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

static float half_value(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1f);
    float fraction = (float)(bits & 0x3ff);
    float size = exponent == 0x1f ? (fraction > 0 ? NAN : INFINITY)
                 : exponent       ? ldexpf(fraction + 0x400, exponent - 25)
                                  : ldexpf(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* NumPy pads a string with zeros. */
static void string_put(struct npy_reader *npy, const struct npy_field *field, const char *at,
                       struct cells *cells)
{
    size_t unit = field->kind == 'U' ? 4 : 1, length = field->size;
    while (length && bits_load(at + length - unit, unit, false) == 0)
        length -= unit;
    char *start = buffer_reserve(&npy->text, length), *to = start;
    for (size_t i = 0; i < length; i += unit) {
        uint32_t code = (uint32_t)bits_load(at + i, unit, field->is_big_endian);
        if (unit == 1)
            *to++ = (char)code;
        else
            to = utf8_put(to, code > 0x10ffff ? 0xfffd : code);
    }
    cells_put(cells, start, (size_t)(to - start));
}

/* Fills the cells in the field's own type. Returns the rows before any that no integer can hold. */
static size_t values_load(struct npy_reader *npy, const struct npy_field *field, size_t count,
                          struct cells *cells)
{
    const struct npy_header *header = &npy->header;
    const char *at = npy->bytes.data + npy->used;
    size_t stride = header->by_column ? field->size : header->row_bytes;
    at += header->by_column ? field->offset * header->row_count + npy->rows_given * stride
                            : field->offset;
    cells_reset(cells, field_type(field));
    size_t width = column_type_width(cells->type), row = 0;
    if (cells->type == COLUMN_TEXT) {
        for (; row < count; row++, at += stride)
            string_put(npy, field, at, cells);
        return count;
    }
    char *to = buffer_reserve(&cells->values, count * width + sizeof(uint64_t));
    for (; row < count; row++, at += stride, to += width) {
        uint64_t bits = bits_load(at, field->size, field->is_big_endian),
                 sign = UINT64_C(1) << (8 * field->size - 1);
        if (field->kind == 'u' && bits > INT64_MAX)
            break;
        if (field->kind == 'i')
            bits = (bits ^ sign) - sign;
        else if (field->kind == 'f' && field->size == 2)
            memcpy(&bits, &(float){half_value(bits)}, sizeof(float));
        memcpy(to, &bits, sizeof bits);
    }
    cells->values.length = row * width;
    return cells->count = row;
}

static int numbers_parse(const struct batch *batch, const struct column *texts,
                         enum projection projection, struct cells *cells, struct error *error)
{
    cells_reset(cells, projection == PROJECT_NUMBER ? COLUMN_INT : COLUMN_FLOAT);
    for (size_t row = 0; row < batch->row_count; row++) {
        struct span text = column_text(texts, row);
        struct number number;
        enum number_kind kind = batch_number(batch, text, projection, &number);
        if (kind == NUMBER_INVALID)
            return batch_error(batch, row, error, "\"%.*s\" %s", (int)MIN(text.length, 60),
                               text.data, text_number_fault(text, batch_marks(batch)));
        if (kind == NUMBER_FLOAT && cells->type == COLUMN_INT)
            cells_retype(cells, COLUMN_FLOAT);
        if (kind == NUMBER_MISSING)
            cells_put_missing(cells);
        else
            cells_put(cells, cells->type == COLUMN_INT ? (void *)&number.integer : &number.real, 1);
    }
    return 0;
}

static int column_make(struct npy_reader *npy, const struct batch *batch, size_t index,
                       struct error *error)
{
    enum projection projection = npy->projections[index];
    enum column_type stored = npy->fields[index].type,
                     wanted = projection == PROJECT_TEXT ? COLUMN_TEXT : COLUMN_FLOAT;
    struct cells *cells = &npy->cells[index];
    bool parses = stored == COLUMN_TEXT && projection != PROJECT_ANY && projection != PROJECT_TEXT;
    size_t count = values_load(npy, map_value(&npy->header.fields, index), batch->row_count,
                               parses ? &npy->stored : cells);
    if (count < batch->row_count)
        return batch_error(batch, count, error,
                           "column %s: the value does not fit a signed 64-bit integer",
                           npy->fields[index].name);
    if (parses) {
        struct column texts = cells_column(&npy->stored);
        if (numbers_parse(batch, &texts, projection, cells, error) < 0)
            return -1;
    } else if (projection != PROJECT_ANY && stored != wanted &&
               !(projection == PROJECT_NUMBER && stored == COLUMN_INT)) {
        cells_retype(cells, wanted);
    }
    npy->columns[index] = cells_column(cells);
    return 0;
}

static int rows_give(struct npy_reader *npy, size_t count, struct error *error)
{
    struct reader *reader = npy->reader;
    if (!reader_schema_is_current(reader) && schema_give(npy, error) < 0)
        return -1;
    struct place place = {.first = npy->rows_given + 1};
    struct batch batch = {.row_count = reader->cuts ? MIN(count, reader->rows_left) : count,
                          .columns = npy->columns,
                          .origin = &reader->origin,
                          .place = &place};
    for (size_t i = 0; i < npy->table.field_count; i++)
        if (npy->projections[i] != PROJECT_NONE && column_make(npy, &batch, i, error) < 0)
            return -1;
    reader->rows_left -= reader->cuts ? batch.row_count : 0;
    npy->rows_given += batch.row_count;
    if (!npy->header.by_column)
        npy->used += batch.row_count * npy->header.row_bytes;
    else if (npy->rows_given == npy->header.row_count)
        npy->used += npy->header.row_count * npy->header.row_bytes;
    return reader_put_rows(reader, 0, &batch, error);
}

/* An array that is stored by column has no whole row until it has all been read. */
static size_t rows_ready(const struct npy_reader *npy)
{
    const struct npy_header *header = &npy->header;
    uint64_t held = (npy->bytes.length - npy->used) / header->row_bytes;
    if (header->by_column && held < header->row_count)
        return 0;
    return MIN(MIN(held, header->row_count - npy->rows_given), BATCH_ROWS);
}

static enum read_step npy_step(void *state, struct error *error)
{
    struct npy_reader *npy = state;
    const char *file = npy->reader->origin.file;
    if (npy->has_header && rows_ready(npy))
        return rows_give(npy, rows_ready(npy), error) < 0 ? READ_FAILED : READ_MORE;
    if (npy->used)
        buffer_drop(&npy->bytes, npy->used);
    npy->used = 0;
    bool is_complete = npy->has_header && npy->rows_given == npy->header.row_count;
    if (is_complete && npy->bytes.length)
        return error_set(error, "%s: more follows the array; give each .npy as a file of its own",
                         file);
    ssize_t got = source_read(npy->reader->source, buffer_reserve(&npy->bytes, READ_BYTES),
                              READ_BYTES, 0, error);
    if (got == SOURCE_END && !is_complete)
        return error_set(error, "%s: the array is cut short", file);
    if (got <= 0)
        return read_step_of(got);
    npy->bytes.length += (size_t)got;
    return !npy->has_header && header_take(npy, error) < 0 ? READ_FAILED : READ_MORE;
}

const struct input_format npy_format = {npy_match, npy_open, npy_step, npy_close, false};
