/* Splitting one row of text into fields. The text must end with a newline. */
#ifndef TABLE_TEXT_SPLIT_H
#define TABLE_TEXT_SPLIT_H

#include "base/buffer.h"

/* Two delimiters that are not themselves: runs of blanks, and none at all. */
enum { TEXT_BLANKS = ' ', TEXT_VERBATIM = '\n' };

enum { TEXT_LINE_MOST = 1 << 23, TEXT_COLUMNS_MOST = 1 << 16 };

struct text_field {
    struct span text;  /* without blanks or quotes around it */
    const char *start; /* as written */
    bool quoted;       /* so "" in it stands for " */
};

struct text_split {
    const char *at, *end; /* once the row is done, `at` is the next row */
    char delimiter;
    bool done;
    bool bad_quote;  /* one was left open at the end of its line, and never properly closed */
    bool quoteless;  /* no quote in the rest of the line is closed */
    uint32_t breaks; /* newlines passed within quotes */
};

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline struct span span_trimmed(const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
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

/* The row that begins at `at`. */
static inline struct text_split text_split_start(const char *at, const char *end, char delimiter)
{
    size_t mark = delimiter == TEXT_VERBATIM ? 0 : mark_length(at);
    return (struct text_split){.at = at + mark, .end = end, .delimiter = delimiter};
}

/* Gives the next field; false when the row has no more. */
bool text_split_next(struct text_split *split, struct text_field *field);
/* Between blanks: ends the row, and stretches its latest field over any that follow. */
void text_split_rest(struct text_split *split, struct text_field *field);

/* Appends what the field stands for. */
void text_field_put(struct buffer *out, const struct text_field *field);

#endif
