/* The header of a .npy file: a Python dictionary of `descr`, `fortran_order` and `shape`. */
#include "formats/npy_header.h"

#include <stdio.h>

#include "base/number_digits.h"
#include "text/split.h"

enum { HEADER_BYTES_MAX = 1 << 20, MAGIC_LENGTH = sizeof NPY_MAGIC - 1, DIMENSIONS_MAX = 2 };

/* The parser stops at the NUL after the text, which fits nothing. */
struct dictionary {
    const char *at;
    bool malformed;
    struct npy_header *header;
    struct npy_field element; /* of an array that has no named fields */
    uint64_t shape[DIMENSIONS_MAX];
    size_t dimensions;
    bool has_shape;
};

static bool takes(struct dictionary *text, const char *token)
{
    text->at += strspn(text->at, " \n");
    bool found = strncmp(text->at, token, strlen(token)) == 0;
    text->at += found ? strlen(token) : 0;
    return found;
}

static void expect(struct dictionary *text, const char *token)
{
    text->malformed |= !takes(text, token);
}

/* After an opening bracket or an item: whether another item follows. */
static bool has_more(struct dictionary *text, const char *closer)
{
    takes(text, ",");
    return !text->malformed && !takes(text, closer);
}

static struct span string_take(struct dictionary *text)
{
    const char *end = takes(text, "'") || takes(text, "\"") ? strchr(text->at, text->at[-1]) : NULL;
    struct span string = {text->at, end ? (size_t)(end - text->at) : 0};
    text->malformed |= !end;
    text->at = end ? end + 1 : text->at;
    return string;
}

static bool size_suits(char kind, size_t size)
{
    if (kind == 'S' || kind == 'U' || kind == 'V')
        return size > 0 && size <= TEXT_LINE_MAX;
    if (kind == 'f')
        return size == 2 || size == 4 || size == 8;
    return (kind == 'b' || kind == 'i' || kind == 'u') &&
           (size == 1 || size == 2 || size == 4 || size == 8);
}

static int type_take(struct dictionary *text, struct npy_field *field, struct error *error)
{
    struct span type = string_take(text);
    char *end = NULL;
    if (type.length > 2 && type.length < 10 && is_digit(type.data[2]))
        *field = (struct npy_field){.kind = type.data[1],
                                    .is_big_endian = type.data[0] == '>',
                                    .size = strtoul(type.data + 2, &end, 10) *
                                            (type.data[1] == 'U' ? 4 : 1)};
    if (text->malformed || (end == type.data + type.length && size_suits(field->kind, field->size)))
        return 0;
    return error_set(
        error, "the array's type '%.*s' is not read; save it with astype(float) or astype(str)",
        (int)MIN(type.length, 20), type.data);
}

/* A field of the kind V is padding. */
static int field_add(struct npy_header *header, struct span name, struct npy_field field,
                     struct error *error)
{
    field.offset = header->row_bytes;
    header->row_bytes += field.size;
    if (header->fields.count == TEXT_COLUMNS_MAX || header->row_bytes > TEXT_LINE_MAX)
        return error_set(error, "a row is over the limit of %d columns or %d MiB", TEXT_COLUMNS_MAX,
                         TEXT_LINE_MAX >> 20);
    if (field.kind != 'V')
        *(struct npy_field *)map_get(&header->fields, name) = field;
    return 0;
}

static int description_take(struct dictionary *text, struct error *error)
{
    if (!takes(text, "["))
        return type_take(text, &text->element, error);
    while (has_more(text, "]")) {
        struct npy_field field = {0};
        expect(text, "(");
        struct span name = string_take(text);
        expect(text, ",");
        if (type_take(text, &field, error) < 0)
            return -1;
        if (!takes(text, ")") || text->malformed)
            return error_set(error, "a field of the array is not a single number or string");
        if (field_add(text->header, name, field, error) < 0)
            return -1;
    }
    return 0;
}

static int shape_take(struct dictionary *text, struct error *error)
{
    text->has_shape = true;
    for (expect(text, "("); has_more(text, ")"); takes(text, "L")) {
        char *end;
        if (text->dimensions == DIMENSIONS_MAX)
            return error_set(
                error, "the array has more than two dimensions; reshape it to rows and columns");
        text->malformed |= !is_digit(*text->at);
        text->shape[text->dimensions++] = strtoull(text->at, &end, 10);
        text->at = end;
    }
    return 0;
}

static int entries_take(struct dictionary *text, struct error *error)
{
    int status = 0;
    for (expect(text, "{"); status == 0 && has_more(text, "}");) {
        struct span key = string_take(text);
        expect(text, ":");
        if (span_equal(key, span_of("descr")))
            status = description_take(text, error);
        else if (span_equal(key, span_of("shape")))
            status = shape_take(text, error);
        else if (!span_equal(key, span_of("fortran_order")))
            text->malformed = true;
        else if (!(text->header->by_column = takes(text, "True")))
            expect(text, "False");
    }
    if (status == 0 &&
        (text->malformed || !text->has_shape || !text->element.size == !text->header->row_bytes))
        return error_set(error, "the header of the array is malformed");
    return status;
}

static int columns_settle(const struct dictionary *text, struct error *error)
{
    struct npy_header *header = text->header;
    uint64_t width = text->dimensions == 2 ? text->shape[1] : 1;
    header->row_count = text->dimensions ? text->shape[0] : 1;
    header->by_column &= width > 1;
    if (!text->element.size && width != 1)
        return error_set(error, "an array with named fields must have one dimension");
    for (uint64_t i = 0; text->element.size && i < width; i++) {
        char name[32];
        snprintf(name, sizeof name, "c%u", (unsigned)i + 1);
        if (field_add(header, span_of(name), text->element, error) < 0)
            return -1;
    }
    if (header->fields.count == 0)
        return error_set(error, "the array has no columns");
    if (header->row_count > INT64_MAX / header->row_bytes)
        return error_set(error, "the header of the array is malformed");
    return 1;
}

int npy_header_parse(struct npy_header *header, struct span bytes, struct error *error)
{
    *header = (struct npy_header){.fields.value_size = sizeof(struct npy_field)};
    if (bytes.length && memcmp(bytes.data, NPY_MAGIC, MIN(bytes.length, MAGIC_LENGTH)) != 0)
        return error_set(error, "this is not a NumPy array (.npy)");
    if (bytes.length < MAGIC_LENGTH + 2 + sizeof(uint32_t))
        return 0;
    size_t length_bytes = bytes.data[MAGIC_LENGTH] == 1 ? 2 : 4,
           start = MAGIC_LENGTH + 2 + length_bytes;
    uint32_t length = 0;
    memcpy(&length, bytes.data + MAGIC_LENGTH + 2, length_bytes);
    if (length > HEADER_BYTES_MAX)
        return error_set(error, "the header of the array is longer than the limit of 1 MiB");
    if (bytes.length < (header->length = start + length))
        return 0;
    char *copy = memory_copy(bytes.data + start, length);
    struct dictionary text = {.at = copy, .header = header};
    int status = entries_take(&text, error) < 0 ? -1 : columns_settle(&text, error);
    free(copy);
    return status;
}
