/* What the parts of the reader of JSON share. */
#pragma once

#include "formats/json_token.h"

/* The rows may lie within this many objects. */
enum { JSON_WRAPPERS_MAX = 4 };

enum json_place {
    JSON_AT_TOP,
    JSON_AMONG_MEMBERS, /* of a wrapper: an object that the rows lie within */
    JSON_IN_OTHER,      /* a wrapper's member that does not lead to the rows */
    JSON_AMONG_ROWS,
    JSON_IN_ROW,
    JSON_BROKEN, /* the rest is passed on for the parser to refuse */
};

/* A row_input's state: where the rows are, and how far they have been found. */
struct json_input {
    bool in_array;                     /* otherwise, the rows are the values at the top */
    char *path[JSON_WRAPPERS_MAX + 1]; /* the keys that lead to the array, as written; then NULL */
    bool is_settled;                   /* no other array can be meant */

    enum json_place place;
    size_t level;   /* of the wrapper, from 0 */
    size_t depth;   /* of brackets, in a row or another member */
    bool had_array; /* the present wrapper has had the array */
};

/* The functions of the row_format, from json_layout.c, json_frame.c and json_row.c. */
int json_start(struct row_input *input, enum sample_extent extent, struct error *error);
void json_input_free(void *state);
int json_frame(struct row_input *input, struct error *error);
int json_parse(struct row_scan *scan, struct error *error);
void json_scan_free(void *state);

/* Sets the error that either of two arrays may hold the rows. Returns -1. */
int json_refuse_arrays(struct span one, struct span other, struct error *error);

/* Passes what may stand between values at the top: also commas, RFC 7464's mark and UTF-8's. */
static inline char json_gap_skip(struct json_cursor *cursor)
{
    for (;;) {
        char byte = json_peek(cursor);
        if (byte == ',' || byte == '\x1e')
            cursor->at++;
        else if (byte == '\xef' && memcmp(cursor->at, "\xef\xbb\xbf", 3) == 0)
            cursor->at += 3;
        else
            return byte;
    }
}

/* Whether an array of objects begins there. */
static inline bool json_begins_objects(const char *at)
{
    return *at == '[' && json_peek(&(struct json_cursor){.at = at + 1}) == '{';
}
