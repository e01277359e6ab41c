/* The lines among a table's rows that are not rows: empty ones, comments and repeated headings. */
#ifndef TABLE_TEXT_NOISE_H
#define TABLE_TEXT_NOISE_H

#include "base/number_digits.h"
#include "table/text_split.h"

struct text_noise {
    char delimiter;
    size_t column_count;
    struct buffer header;     /* its line */
    struct buffer titles;     /* other lines of the heading, trimmed, each with a newline */
    bool first_bytes[256];    /* with which records, or noise other than the header, can begin */
    uint64_t name, name_mask; /* the start of the header's first field, in either case */
    size_t name_length;
};

void text_noise_start(struct text_noise *noise, char delimiter, size_t column_count);
void text_noise_free(struct text_noise *noise);
/* Each takes a whole line, with its newline. */
void text_noise_add_title(struct text_noise *noise, struct span line);
void text_noise_set_header(struct text_noise *noise, struct span line);

/* Whether a line is a comment by its looks alone: "# ...", "##..." or a Markdown fence. */
bool text_is_comment(const char *line);

bool text_noise_confirm(const struct text_noise *noise, const char *line, const char *end);

/* A quick test that passes all noise and few rows. Eight bytes at `line` must be readable. */
static inline bool text_noise_suspect(const struct text_noise *noise, const char *line)
{
    if (noise->first_bytes[(unsigned char)*line])
        return true;
    if (((word_load(line) | EACH_BYTE('a' - 'A')) & noise->name_mask) != noise->name)
        return false;
    return noise->name_length >= 8 || line[noise->name_length] == noise->delimiter ||
           (unsigned char)line[noise->name_length] <= ' ';
}

static inline bool text_noise_is(const struct text_noise *noise, const char *line, const char *end)
{
    return text_noise_suspect(noise, line) && text_noise_confirm(noise, line, end);
}

#endif
