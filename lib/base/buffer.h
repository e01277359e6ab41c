/* Bytes that grow at the end. All zeros is an empty buffer. Numbers are stored little-endian. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are read in place");

/* Bytes that belong to someone else. */
struct span {
    const char *data;
    size_t length;
};

struct buffer {
    char *data;
    size_t length, capacity;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline bool span_ends_with(struct span text, char last)
{
    return text.length && text.data[text.length - 1] == last;
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

/* The text without the blanks and tabs at its ends. */
struct span span_trim(struct span text);
/* Orders by unsigned bytes, a prefix first. */
int span_compare(struct span a, struct span b);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->length};
}

/* Room for `more` bytes at the end; the caller adds what it used to the length. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (!buffer->data || buffer->capacity - buffer->length < more)
        buffer->data = memory_grow(buffer->data, &buffer->capacity, buffer->length + more, 1);
    return buffer->data + buffer->length;
}

static inline void buffer_put(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length) {
        memcpy(buffer_reserve(buffer, length), bytes, length);
        buffer->length += length;
    }
}

static inline void buffer_put_zeros(struct buffer *buffer, size_t count)
{
    memset(buffer_reserve(buffer, count), 0, count);
    buffer->length += count;
}

static inline void buffer_put_text(struct buffer *buffer, const char *text)
{
    buffer_put(buffer, text, strlen(text));
}

static inline void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

static inline void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

static inline void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

static inline void buffer_put_double(struct buffer *buffer, double value)
{
    buffer_put(buffer, &value, sizeof value);
}

/* Seven bits a byte, lowest first; the top bit says that more follow. */
static inline void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *start = (uint8_t *)buffer_reserve(buffer, 10), *at = start;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    buffer->length += (size_t)(at - start);
}

/* A varint length, then the bytes. */
void buffer_put_span(struct buffer *buffer, struct span span);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* The contents with a NUL after them, which the length does not count. */
char *buffer_string(struct buffer *buffer);
/* Removes the first `length` bytes. */
void buffer_drop(struct buffer *buffer, size_t length);
/* Leaves the buffer empty and usable. */
void buffer_free(struct buffer *buffer);
