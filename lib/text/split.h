/* Splitting one row of text into fields. The text must end with a newline. */
#pragma once

#include "base/buffer.h"

/* Special delimiters: runs of blanks; none at all; and the upright lines of a drawn box. */
enum { TEXT_BLANKS = ' ', TEXT_VERBATIM = '\n', TEXT_BOX = '\r' };

struct text_dialect {
    char delimiter;
    bool plain_quotes; /* a double quote is a character like any other */
    bool bordered;     /* a delimiter stands before the first field too */
};

enum { TEXT_LINE_MAX = 1 << 23, TEXT_COLUMNS_MAX = 1 << 16 };

struct text_field {
    struct span text;  /* without blanks or quotes around it */
    const char *start; /* as written */
    bool quoted;       /* if so, "" in it stands for " */
};

struct text_split {
    const char *at, *end; /* once the row is done, `at` is the next row */
    char delimiter;
    bool done;
    bool bad_quote;  /* a quote was open at the end of its line, and was never closed */
    bool quoteless;  /* quotes in the rest of the row are ordinary characters */
    uint32_t breaks; /* newlines passed within quotes */
};

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline bool is_no_break_space(const char *at)
{
    return at[0] == '\xc2' && at[1] == '\xa0';
}

/* The text without blanks and no-break spaces at its ends. */
static inline struct span span_trimmed(const char *start, const char *end)
{
    while (start < end && (is_blank(*start) || (end - start > 1 && is_no_break_space(start))))
        start += is_blank(*start) ? 1 : 2;
    while (start < end && (is_blank(end[-1]) || (end - start > 1 && is_no_break_space(end - 2))))
        end -= is_blank(end[-1]) ? 1 : 2;
    return (struct span){start, (size_t)(end - start)};
}

/* The length of a UTF-8 byte-order mark there, or 0. */
static inline size_t mark_length(const char *at)
{
    return at[0] == '\xef' && at[1] == '\xbb' && at[2] == '\xbf' ? 3 : 0;
}

static inline const char *line_end(const char *at, const char *end)
{
    return memchr(at, '\n', (size_t)(end - at));
}

static inline size_t lines_count(struct span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == '\n';
    return count;
}

/* Starts to split the row that begins at `at`. */
static inline struct text_split text_split_start(const char *at, const char *end, char delimiter)
{
    size_t mark = delimiter == TEXT_VERBATIM ? 0 : mark_length(at);
    return (struct text_split){.at = at + mark, .end = end, .delimiter = delimiter};
}

/* The length of the delimiter if it stands there, or else 0. */
static inline size_t delimiter_length(const char *at, char delimiter)
{
    if (delimiter != TEXT_BOX)
        return *at == delimiter;
    return at[0] == '\xe2' && at[1] == '\x94' &&
                   (at[2] == '\x82' || at[2] == '\x83' || at[2] == '\x86')
               ? 3
               : 0;
}

/* As text_split_start, for any dialect. */
static inline struct text_split text_split_in(struct text_dialect dialect, const char *at,
                                              const char *end)
{
    struct text_split split = text_split_start(at, end, dialect.delimiter);
    split.quoteless = dialect.plain_quotes;
    if (dialect.bordered) {
        split.at += strspn(split.at, " ");
        split.at += delimiter_length(split.at, dialect.delimiter);
    }
    return split;
}

/* Gives the next field; false when the row has no more. */
bool text_split_next(struct text_split *split, struct text_field *field);
/* Between blanks: ends the row, and stretches its latest field over any that follow. */
void text_split_rest(struct text_split *split, struct text_field *field);

/* Appends the field's value, with doubled quotes made single. */
void text_field_put(struct buffer *out, const struct text_field *field);
