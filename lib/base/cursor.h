/*
 * The bounds-checked reader that binary input passes through; the inverse of buffer_put_*.
 * A read past the end gives zero and sets `failed`, which stays set: check it once, at the end.
 */
#pragma once

#include "base/buffer.h"

struct cursor {
    const char *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_of(struct span span)
{
    return (struct cursor){span.data, span.length, false};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->left = 0;
}

/* Whether every byte was read, and no read failed. */
static inline bool cursor_done(const struct cursor *cursor)
{
    return !cursor->failed && cursor->left == 0;
}

static inline struct span cursor_take(struct cursor *cursor, uint64_t length)
{
    if (length > cursor->left)
        cursor_fail(cursor);
    if (cursor->failed || length == 0)
        return (struct span){"", 0};
    struct span span = {cursor->at, (size_t)length};
    cursor->at += length;
    cursor->left -= length;
    return span;
}

/* Leaves `out` as it was on failure. */
static inline void cursor_copy(struct cursor *cursor, void *out, size_t length)
{
    struct span span = cursor_take(cursor, length);
    if (span.length)
        memcpy(out, span.data, length);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value = 0;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value = 0;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value = 0;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline double cursor_double(struct cursor *cursor)
{
    double value = 0;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
        uint8_t byte = (uint8_t)*cursor->at++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (__builtin_expect(byte < 0x80, 1))
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A varint that must not be over `most`. */
static inline uint64_t cursor_bounded(struct cursor *cursor, uint64_t most)
{
    uint64_t value = cursor_varint(cursor);
    if (value <= most)
        return value;
    cursor_fail(cursor);
    return 0;
}

/* A count of items that each take a byte or more of what is left: safe to size an array by. */
static inline size_t cursor_count(struct cursor *cursor)
{
    return (size_t)cursor_bounded(cursor, cursor->left);
}

static inline struct span cursor_span(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_varint(cursor));
}

/* A span as a new string. */
static inline char *cursor_string(struct cursor *cursor)
{
    struct span span = cursor_span(cursor);
    return memory_copy(span.data, span.length);
}
