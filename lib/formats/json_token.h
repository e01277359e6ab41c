/* JSON's tokens in a padded text. Each function stops at the padding, whose zeros fit no token. */
#pragma once

#include "formats/row.h"

enum { JSON_DEPTH_MAX = 100 };
#define JSON_TOO_DEEP "arrays and objects are nested deeper than the limit of 100"

struct json_cursor {
    const char *at;
    uint32_t line;     /* counts the newlines that are passed */
    const char *fault; /* what is wrong at `at`, once a function has returned false */
};

static inline bool json_fail(struct json_cursor *cursor, const char *fault)
{
    cursor->fault = fault;
    return false;
}

/* Passes white space, and returns the byte after it. */
static inline char json_peek(struct json_cursor *cursor)
{
    for (;; cursor->at++) {
        char byte = *cursor->at;
        if (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r')
            return byte;
        cursor->line += byte == '\n';
    }
}

/* The first quote, backslash or control character from `at` on. */
static ALWAYS_INLINE const char *json_plain_end(const char *at)
{
    for (;; at += sizeof(byte_vector)) {
        count_vector bytes = (count_vector)vector_load(at);
        /* Flipping this bit puts the quote just above the controls, so that one test finds both. */
        uint64_t bits = vector_bits((byte_vector)(((bytes ^ 2) <= ' ') | (bytes == '\\')));
        if (bits)
            return at + __builtin_ctzll(bits);
    }
}

/* The closing quote of a string whose text goes on at `at`; or else the byte that is wrong. */
const char *json_string_end(const char *at);

static ALWAYS_INLINE const char *json_digits_end(const char *at)
{
    for (;; at += sizeof(byte_vector)) {
        uint64_t bits =
            vector_bits((byte_vector)((count_vector)vector_load(at) - '0' <= 9)) ^ 0xffff;
        if (bits)
            return at + __builtin_ctzll(bits);
    }
}

/* The end of true, false or null, or of NaN or an infinity as Python writes them; or NULL. */
const char *json_word_end(const char *at);

/* The end of a number or a word, or NULL. */
static ALWAYS_INLINE const char *json_scalar_end(const char *start)
{
    const char *digits = start + (*start == '-'), *at = json_digits_end(digits);
    if (at == digits)
        return json_word_end(start);
    if (*at == '.' && !is_digit(at[1]))
        return NULL;
    if (*at == '.')
        at = json_digits_end(at + 1);
    if ((*at | ('a' - 'A')) != 'e')
        return at;
    digits = at + 1 + (at[1] == '+' || at[1] == '-');
    at = json_digits_end(digits);
    return at == digits ? NULL : at;
}

/* Passes a key and its colon, and gives the key as written, without its quotes. */
bool json_key_take(struct json_cursor *cursor, struct span *key);
/* After a member or an element: passes a comma, or else `closer`, and says which in `more`. */
bool json_separator_take(struct json_cursor *cursor, char closer, bool *more);
/* Passes the opening bracket at the cursor; and returns false, past `closer`, if that follows. */
bool json_container_enter(struct json_cursor *cursor, char closer);
/* Passes and checks any value that lies within `depth` arrays and objects. */
bool json_value_skip(struct json_cursor *cursor, unsigned depth);

/* Writes a checked string without its escapes, which takes no more room. Returns the end. */
char *json_unescape(struct span text, char *to);

/* Describes the cursor's fault, which at `end` is that the text stops short. Returns -1. */
int json_error(const struct json_cursor *cursor, const char *end, struct error *error);
