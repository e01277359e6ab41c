/* JSON's tokens, and the checking of values that are not wanted. */
#include "formats/json_token.h"

#include <ctype.h>

#include "formats/utf8.h"

static size_t escape_length(const char *at)
{
    if (at[1] != 'u')
        return at[1] && strchr("\"\\/bfnrt", at[1]) ? 2 : 0;
    for (size_t i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)at[i]))
            return 0;
    return 6;
}

/* Other controls are let through, since programs that write JSON by hand do not escape them. */
const char *json_string_end(const char *at)
{
    for (size_t length = 1; length; at += length) {
        at = json_plain_end(at);
        length = *at == '\\' ? escape_length(at) : *at != '"' && *at != '\n' && *at != '\0';
    }
    return at;
}

const char *json_word_end(const char *at)
{
#define WORD_TRY(word)                                                                             \
    if (memcmp(at, word, sizeof(word) - 1) == 0)                                                   \
    return at + sizeof(word) - 1
    WORD_TRY("true");
    WORD_TRY("false");
    WORD_TRY("null");
    WORD_TRY("NaN");
    WORD_TRY("Infinity");
    WORD_TRY("-Infinity");
    return NULL;
}

static bool string_skip(struct json_cursor *cursor)
{
    cursor->at = json_string_end(cursor->at + 1);
    if (*cursor->at != '"')
        return json_fail(cursor, *cursor->at == '\\' ? "a backslash begins no escape"
                                                     : "a string is not closed");
    cursor->at++;
    return true;
}

bool json_key_take(struct json_cursor *cursor, struct span *key)
{
    if (json_peek(cursor) != '"')
        return json_fail(cursor, "a key in double quotes is expected");
    const char *start = cursor->at + 1;
    if (!string_skip(cursor))
        return false;
    *key = span_between(start, cursor->at - 1);
    if (json_peek(cursor) != ':')
        return json_fail(cursor, "a colon is expected");
    cursor->at++;
    return true;
}

bool json_separator_take(struct json_cursor *cursor, char closer, bool *more)
{
    struct json_cursor before = *cursor;
    char byte = json_peek(cursor);
    *more = byte == ',';
    if (*more || byte == closer) {
        cursor->at++;
        return true;
    }
    /* The fault is on the line where the separator is lacking, as when a line was cut short. */
    if (byte && cursor->line != before.line)
        *cursor = before;
    return json_fail(cursor,
                     closer == '}' ? "a comma or } is expected" : "a comma or ] is expected");
}

bool json_container_enter(struct json_cursor *cursor, char closer)
{
    cursor->at++;
    bool is_empty = json_peek(cursor) == closer;
    cursor->at += is_empty;
    return !is_empty;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
bool json_value_skip(struct json_cursor *cursor, unsigned depth)
{
    char first = json_peek(cursor), closer = first == '{' ? '}' : ']';
    if (first == '"')
        return string_skip(cursor);
    if (first != '{' && first != '[') {
        const char *end = json_scalar_end(cursor->at);
        cursor->at = end ? end : cursor->at;
        return end || json_fail(cursor, "a value is expected");
    }
    if (depth >= JSON_DEPTH_MAX)
        return json_fail(cursor, JSON_TOO_DEEP);
    struct span key;
    for (bool more = json_container_enter(cursor, closer); more;)
        if ((first == '{' && !json_key_take(cursor, &key)) || !json_value_skip(cursor, depth + 1) ||
            !json_separator_take(cursor, closer, &more))
            return false;
    return true;
}

static uint32_t hex_value(const char *at)
{
    uint32_t value = 0;
    for (size_t i = 0; i < 4; i++)
        value = value << 4 |
                (uint32_t)(is_digit(at[i]) ? at[i] - '0' : (at[i] | ('a' - 'A')) - 'a' + 10);
    return value;
}

/* Reads \uXXXX, or a pair of surrogates. A surrogate by itself is U+FFFD. */
static uint32_t code_take(const char **at, const char *end)
{
    uint32_t code = hex_value(*at + 2);
    *at += 6;
    if (code < 0xd800 || code > 0xdfff)
        return code;
    uint32_t low = end - *at >= 6 && memcmp(*at, "\\u", 2) == 0 ? hex_value(*at + 2) : 0;
    if (code >= 0xdc00 || low < 0xdc00 || low > 0xdfff)
        return 0xfffd;
    *at += 6;
    return 0x10000 + ((code - 0xd800) << 10 | (low - 0xdc00));
}

char *json_unescape(struct span text, char *to)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        size_t length = *at == '\\' ? escape_length(at) : 0;
        if (length == 0) {
            *to++ = *at++;
        } else if (at[1] == 'u') {
            to = utf8_put(to, code_take(&at, end));
        } else {
            *to++ = meanings[strchr(letters, at[1]) - letters];
            at += length;
        }
    }
    return to;
}

int json_error(const struct json_cursor *cursor, const char *end, struct error *error)
{
    enum { SHOWN_MAX = 30 };
    if (cursor->at >= end)
        return error_set(error,
                         "bad JSON: the text ends before its last bracket; was it cut short?");
    size_t length = 0;
    while (length < SHOWN_MAX && (unsigned char)cursor->at[length] >= ' ')
        length++;
    if (length == 0 && (*cursor->at == '\n' || *cursor->at == '\r'))
        return error_set(error, "bad JSON: %s at the end of the line", cursor->fault);
    return error_set(error, "bad JSON: %s at '%.*s'", cursor->fault, (int)length, cursor->at);
}
