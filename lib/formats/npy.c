/* NumPy's .npy files. Their values have types, so a consumer sees them as it sees records. */
#include <math.h>

#include "base/threads.h"
#include "formats/formats.h"
#include "formats/npy_header.h"
#include "formats/utf8.h"
#include "table/cells.h"
#include "table/value.h"
#include "text/parallel.h"

enum { READ_BYTES = 1 << 17, BATCH_ROWS = 4096, STEP_CHUNKS = 64 };

/* Whole rows that one worker turns into batches. */
struct npy_chunk {
    struct buffer bytes;
    uint64_t first_row;
    size_t row_count, rows_given;
    struct cells *cells, stored;
    struct column *columns;
    struct buffer text;
    struct place place;
    struct batch batch;
};

struct npy_reader {
    struct reader *reader;
    struct buffer rest; /* what was read and is in no chunk */
    bool has_header;
    struct npy_header header;
    uint64_t rows_taken;
    struct npy_chunk *chunks;
    size_t chunk_count;

    struct field *fields;
    struct table table;
    struct head head;
    enum projection *projections;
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
    npy->chunk_count = MIN(threads_count(), TEXT_WORKERS_MAX);
    npy->chunks = memory_new(npy->chunk_count, sizeof *npy->chunks);
    return npy;
}

static void chunk_free(struct npy_chunk *chunk, size_t field_count)
{
    for (size_t i = 0; chunk->cells && i < field_count; i++)
        cells_free(&chunk->cells[i]);
    cells_free(&chunk->stored);
    free(chunk->cells);
    free(chunk->columns);
    buffer_free(&chunk->bytes);
    buffer_free(&chunk->text);
}

static void npy_close(void *state)
{
    struct npy_reader *npy = state;
    for (size_t i = 0; i < npy->chunk_count; i++)
        chunk_free(&npy->chunks[i], npy->table.field_count);
    free(npy->chunks);
    free(npy->projections);
    free(npy->fields);
    map_free(&npy->header.fields);
    buffer_free(&npy->rest);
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
    int status = npy_header_parse(&npy->header, buffer_span(&npy->rest), error);
    if (status <= 0)
        return status < 0 ? error_prefix(error, "%s", npy->reader->origin.file) : 0;
    npy->has_header = true;
    buffer_drop(&npy->rest, npy->header.length);
    npy->fields = memory_new(fields->count, sizeof *npy->fields);
    for (size_t i = 0; i < fields->count; i++)
        npy->fields[i] = (struct field){map_key(fields, i).data, field_type(map_value(fields, i))};
    npy->table = (struct table){"", fields->count, npy->fields};
    npy->head = (struct head){"", 1, &npy->table};
    npy->projections = memory_new(fields->count, sizeof *npy->projections);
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
static void string_put(struct buffer *text, const struct npy_field *field, const char *at,
                       struct cells *cells)
{
    size_t unit = field->kind == 'U' ? 4 : 1, length = field->size;
    while (length && bits_load(at + length - unit, unit, false) == 0)
        length -= unit;
    char *start = buffer_reserve(text, length), *to = start;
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
static size_t values_load(const struct npy_header *header, struct npy_chunk *chunk,
                          const struct npy_field *field, struct cells *cells)
{
    size_t stride = header->by_column ? field->size : header->row_bytes,
           count = chunk->batch.row_count;
    const char *at = chunk->bytes.data + chunk->rows_given * stride +
                     field->offset * (header->by_column ? header->row_count : 1);
    cells_reset(cells, field_type(field));
    size_t width = column_type_width(cells->type), row = 0;
    if (cells->type == COLUMN_TEXT) {
        for (; row < count; row++, at += stride)
            string_put(&chunk->text, field, at, cells);
        return count;
    }
    char *to = buffer_reserve(&cells->values, count * width + sizeof(uint64_t));
    if (field->size == sizeof(uint64_t) && !field->is_big_endian && field->kind != 'u')
#pragma GCC unroll 4
        for (; row < count; row++)
            memcpy(to + row * sizeof(uint64_t), at + row * stride, sizeof(uint64_t));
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

static int column_make(const struct npy_reader *npy, struct npy_chunk *chunk, size_t index,
                       struct error *error)
{
    const struct batch *batch = &chunk->batch;
    enum projection projection = npy->projections[index];
    enum column_type stored = npy->fields[index].type,
                     wanted = projection == PROJECT_TEXT ? COLUMN_TEXT : COLUMN_FLOAT;
    struct cells *cells = &chunk->cells[index];
    bool parses = stored == COLUMN_TEXT && projection != PROJECT_ANY && projection != PROJECT_TEXT;
    size_t count = values_load(&npy->header, chunk, map_value(&npy->header.fields, index),
                               parses ? &chunk->stored : cells);
    if (count < batch->row_count)
        return batch_error(batch, count, error,
                           "column %s: the value does not fit a signed 64-bit integer",
                           npy->fields[index].name);
    if (parses) {
        struct column texts = cells_column(&chunk->stored);
        if (numbers_parse(batch, &texts, projection, cells, error) < 0)
            return -1;
    } else if (projection != PROJECT_ANY && stored != wanted &&
               !(projection == PROJECT_NUMBER && stored == COLUMN_INT)) {
        cells_retype(cells, wanted);
    }
    chunk->columns[index] = cells_column(cells);
    return 0;
}

/* Makes a batch of the chunk's next rows. */
static int batch_make(void *context, unsigned worker, size_t limit, const struct batch **made,
                      struct error *error)
{
    const struct npy_reader *npy = context;
    struct npy_chunk *chunk = &npy->chunks[worker];
    size_t count = MIN(MIN(chunk->row_count - chunk->rows_given, limit), BATCH_ROWS);
    if (!count)
        return 0;
    if (!chunk->cells) {
        chunk->cells = memory_new(npy->table.field_count, sizeof *chunk->cells);
        chunk->columns = memory_new(npy->table.field_count, sizeof *chunk->columns);
    }
    chunk->place = (struct place){.first = chunk->first_row + chunk->rows_given + 1};
    chunk->batch = (struct batch){.row_count = count,
                                  .columns = chunk->columns,
                                  .origin = &npy->reader->origin,
                                  .place = &chunk->place};
    for (size_t i = 0; i < npy->table.field_count; i++)
        if (npy->projections[i] != PROJECT_NONE && column_make(npy, chunk, i, error) < 0)
            return -1;
    chunk->rows_given += count;
    *made = &chunk->batch;
    return 1;
}

/* Reads on, and returns as source_read does. */
static ssize_t bytes_read(struct npy_reader *npy, struct buffer *bytes, int wait_ms,
                          struct error *error)
{
    ssize_t got = source_read(npy->reader->source, buffer_reserve(bytes, READ_BYTES), READ_BYTES,
                              wait_ms, error);
    if (got == SOURCE_END && (!npy->has_header || npy->rows_taken < npy->header.row_count))
        return error_set(error, "%s: the array is cut short", npy->reader->origin.file);
    bytes->length += (size_t)MAX(got, 0);
    return got;
}

static void buffers_swap(struct buffer *a, struct buffer *b)
{
    struct buffer held = *a;
    *a = *b;
    *b = held;
}

/* An array that is stored by column has no whole row until it has all been read. */
static size_t rows_whole(const struct npy_reader *npy, size_t length)
{
    const struct npy_header *header = &npy->header;
    uint64_t held = length / header->row_bytes;
    return header->by_column && held < header->row_count
               ? 0
               : (size_t)MIN(held, header->row_count - npy->rows_taken);
}

/* Gives a worker's chunk the next whole rows, as text/parallel.h asks. */
static ssize_t chunk_take(void *context, unsigned worker, int wait_ms, struct error *error)
{
    struct npy_reader *npy = context;
    struct npy_chunk *chunk = &npy->chunks[worker];
    chunk->row_count = chunk->rows_given = chunk->bytes.length = 0;
    if (npy->rows_taken == npy->header.row_count)
        return SOURCE_END;
    /* A short rest is copied, so that a worker reads into memory that is in its own cache. */
    if (npy->rest.length > READ_BYTES)
        buffers_swap(&chunk->bytes, &npy->rest);
    else
        buffer_put(&chunk->bytes, npy->rest.data, npy->rest.length);
    npy->rest.length = 0;
    while (!(chunk->row_count = rows_whole(npy, chunk->bytes.length))) {
        ssize_t got = bytes_read(npy, &chunk->bytes, wait_ms, error);
        if (got <= 0) {
            buffers_swap(&chunk->bytes, &npy->rest);
            return got;
        }
    }
    size_t length = chunk->row_count * npy->header.row_bytes;
    buffer_put(&npy->rest, chunk->bytes.data + length, chunk->bytes.length - length);
    chunk->first_row = npy->rows_taken;
    npy->rows_taken += chunk->row_count;
    return (ssize_t)length;
}

/* Gives a batch of what is left of the first chunk. */
static int rows_give(struct npy_reader *npy, struct error *error)
{
    struct reader *reader = npy->reader;
    if (!reader_schema_is_current(reader) && schema_give(npy, error) < 0)
        return -1;
    const struct batch *batch;
    int made = batch_make(npy, 0, reader->cuts ? reader->rows_left : SIZE_MAX, &batch, error);
    if (made <= 0)
        return made;
    reader->rows_left -= reader->cuts ? batch->row_count : 0;
    return reader_put_rows(reader, 0, batch, error);
}

static enum read_step npy_step(void *state, struct error *error)
{
    struct npy_reader *npy = state;
    struct reader *reader = npy->reader;
    if (npy->chunks->rows_given < npy->chunks->row_count)
        return rows_give(npy, error) < 0 ? READ_FAILED : READ_MORE;
    if (npy->has_header && npy->rows_taken < npy->header.row_count) {
        /* Each run follows a large chunk that was read alone, which shows that input is flowing. */
        bool flows = npy->chunks->row_count * npy->header.row_bytes >= READ_BYTES / 8;
        if (flows && !reader->cuts && reader_schema_is_current(reader) && npy->chunk_count > 1) {
            int status = chunks_parse_parallel(&(struct chunk_parser){npy, chunk_take, batch_make},
                                               npy->chunk_count, STEP_CHUNKS * npy->chunk_count,
                                               reader, error);
            npy->chunks->row_count = npy->chunks->rows_given = 0;
            return status < 0 ? READ_FAILED : READ_MORE;
        }
        ssize_t length = chunk_take(npy, 0, 0, error);
        return length > 0 ? READ_MORE : read_step_of(length);
    }
    if (npy->has_header && npy->rest.length)
        return error_set(error, "%s: more follows the array; give each .npy as a file of its own",
                         reader->origin.file);
    ssize_t got = bytes_read(npy, &npy->rest, 0, error);
    if (got <= 0)
        return read_step_of(got);
    return !npy->has_header && header_take(npy, error) < 0 ? READ_FAILED : READ_MORE;
}

const struct input_format npy_format = {npy_match, npy_open, npy_step, npy_close, false};
