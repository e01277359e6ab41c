/*
 * Keys as bytes that sort, and back. A part is its class; then its value, if it is a number or a
 * version; then its text. Runs hold these, so they are shorter than text_put_sortable's.
 */
#include "reduce/key.h"

#include "reduce/written.h"

enum { PART_FIRST = 0, PART_LAST = 0xff, PART_EXTRA_MAX = 16, RESIDUE_BIAS = 0x8000 };

/* A 0 ends the text, so the bytes 0 and 1 are escaped to sort after that end. */
static char *text_escape(char *at, struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)text.data[i] <= 1)
            *at++ = 1;
        *at++ = text.data[i];
    }
    *at++ = 0;
    return at;
}

/* Copies up to the end of an escaped text, and returns what follows it. */
static const char *text_unescape(const char *at, char *out, size_t *length)
{
    char *next = out;
    for (; *at; at++) {
        at += *at == 1;
        *next++ = *at;
    }
    *length = (size_t)(next - out);
    return at + 1;
}

/*
 * Seven bits a byte, highest first, without the zeros at the end; the low bit says that more
 * follow. A last byte orders the integers that share a double.
 */
static char *number_shorten(char *at, struct sort_key key)
{
    uint64_t bits = key.bits;
    do {
        *at++ = (char)((bits >> 56 & 0xfe) | (bits << 7 != 0));
        bits <<= 7;
    } while (bits);
    *at++ = (char)(1 + (key.residue > 0) - (key.residue < 0));
    if (key.residue) {
        *at++ = (char)((key.residue + RESIDUE_BIAS) >> 8);
        *at++ = (char)key.residue;
    }
    return at;
}

static const char *number_skip(const char *at)
{
    while (*at++ & 1)
        continue;
    return at + (*at == 1 ? 1 : 3);
}

static void version_put(struct span text, struct buffer *out)
{
    struct buffer order = {0};
    text_put_sortable(&order, text);
    char *start = buffer_reserve(out, 2 * order.length + 1);
    out->length += (size_t)(text_escape(start, buffer_span(&order)) - start);
    buffer_free(&order);
}

static void part_put_sortable(struct span text, struct buffer *out)
{
    struct sort_key key = written_sort_key(text);
    buffer_put_u8(out, (uint8_t)key.class);
    if (key.class == SORT_VERSION)
        version_put(text, out);
    char *start = buffer_reserve(out, 2 * text.length + PART_EXTRA_MAX);
    char *at = key.class == SORT_NUMBER ? number_shorten(start, key) : start;
    out->length += (size_t)(text_escape(at, text) - start);
}

void key_put_sortable(struct key_form form, struct span key, struct buffer *out)
{
    struct cursor parts = cursor_of(key);
    for (size_t i = 0; i < form.part_count; i++) {
        struct span part = key_take_part(&parts, i + 1 == form.part_count);
        if (part.length)
            part_put_sortable(part, out);
        else
            buffer_put_u8(out, form.missing_last ? PART_LAST : PART_FIRST);
    }
}

/* Appends the next part's text, and returns what follows the part. */
static const char *part_restore(const char *at, size_t room, struct buffer *out)
{
    unsigned class = (unsigned char)*at++;
    size_t length = 0;
    char *text = buffer_reserve(out, room);
    if (class == SORT_NUMBER)
        at = number_skip(at);
    else if (class == SORT_VERSION)
        at = text_unescape(at, text, &length);
    if (class != PART_FIRST && class != PART_LAST)
        at = text_unescape(at, text, &length);
    out->length += length;
    return at;
}

void key_from_sortable(struct key_form form, struct span sortable, struct buffer *out)
{
    const char *at = sortable.data;
    out->length = 0;
    for (size_t i = 0; i + 1 < form.part_count; i++) {
        size_t start = out->length;
        buffer_put_u8(out, 0);
        const char *next = part_restore(at, sortable.length, out);
        size_t length = out->length - start - 1;
        out->data[start] = (char)length;
        if (length >= 0x80) { /* Its length needs more than the one byte that was left for it. */
            out->length = start;
            buffer_put_varint(out, length);
            part_restore(at, sortable.length, out);
        }
        at = next;
    }
    if (form.part_count)
        part_restore(at, sortable.length, out);
    buffer_reserve(out, 1);
}

void key_survey(struct key_form form, struct span key, size_t count, atomic_uint *traits,
                struct buffer *scratch)
{
    struct cursor parts = cursor_of(key);
    for (size_t i = 0; i < count; i++) {
        struct span part = key_take_part(&parts, i + 1 == form.part_count);
        traits_include(&traits[i], written_traits_add(traits[i], part, scratch));
    }
}

void key_put_columns(struct key_form form, struct cursor *key, size_t count, struct result *result)
{
    for (size_t column = 0; column < count; column++)
        result_written(result, column, key_take_part(key, column + 1 == form.part_count));
}
