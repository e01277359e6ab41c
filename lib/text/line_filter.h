/* Recognises, one by one, the lines in a table that are not rows. */
#pragma once

#include "base/number_digits.h"
#include "text/split.h"

enum line_role {
    LINE_ROW,
    LINE_DROPPED,      /* empty, a comment, a rule, or the heading again */
    LINE_ALL_MISSING,  /* delimiters and nothing else */
    LINE_MAYBE_TOTAL,  /* a row that is called Total or the like, or has no label */
    LINE_OTHER_HEADER, /* the columns change here */
};

/* The first bytes of a word, in either case. A length of 8 says that the word may go on. */
struct line_start {
    uint64_t bytes, mask;
    uint32_t length;
    uint32_t next; /* where the next word with its hash is, or 0 */
};

enum { LINE_START_HASHES = 256, LINE_START_WORDS_MAX = 40 };

/* Set the first seven fields and leave the rest zero; then call line_filter_start. */
struct line_filter {
    struct text_dialect dialect;
    size_t column_count;
    bool has_rules;     /* lines of dashes are to be expected */
    bool clocked;       /* the header and the rows begin with the time of day */
    bool spacing_fixed; /* the header with other spacing is another header */
    bool has_labels;    /* rows begin at once with a label, so one that does not may be a total */
    bool has_subtotals; /* any row may be one */

    struct buffer header;  /* the header line */
    struct buffer titles;  /* other lines of the heading, trimmed, each with a newline */
    bool first_bytes[256]; /* the bytes that can begin any line but a row, a header or a total */
    /* Names and labels of totals, by a hash of their first bytes; then those whose place was taken.
     */
    struct line_start starts[LINE_START_HASHES + LINE_START_WORDS_MAX];
    uint32_t displaced_count;
};

void line_filter_start(struct line_filter *filter);
void line_filter_free(struct line_filter *filter);
/* These two name a line to drop when it comes again. Each takes it whole, with its newline. */
void line_filter_add_title(struct line_filter *filter, struct span line);
void line_filter_set_header(struct line_filter *filter, struct span line);

/* Whether a line is a comment by its looks alone: "# ...", "##...", "#Word: ..." or a code fence.
 */
bool text_is_comment(const char *line);
/* Whether a line is only dashes and corners, as under a header or around a box. */
bool text_is_rule(const char *line);
/* Whether a line parts tables: "--- POOLS ---", or sar's note of a restart. */
bool text_is_banner(const char *line);

enum header_likeness { HEADER_UNLIKE, HEADER_SHARES_NAMES, HEADER_REPEATED };

/* Compares a line with a header. Letter case, spacing and a time of day before them don't count. */
enum header_likeness header_compare(struct text_dialect dialect, struct span header,
                                    const char *line, const char *end);

/* The full test, for a line that line_filter_suspects. */
enum line_role line_filter_judge(const struct line_filter *filter, const char *line,
                                 const char *end);

static inline size_t line_start_index(uint64_t bytes)
{
    return (uint16_t)(bytes * 40503) >> 8;
}

/* A quick test, true of every line to drop and of few rows. It reads eight bytes at `line`. */
static inline bool line_filter_suspects(const struct line_filter *filter, const char *line)
{
    uint64_t bytes = word_load(line) | EACH_BYTE('a' - 'A');
    const struct line_start *start = &filter->starts[line_start_index(bytes)];
    if (filter->first_bytes[(unsigned char)*line])
        return true;
    for (;; start = &filter->starts[start->next]) {
        if ((bytes & start->mask) == start->bytes &&
            (start->length >= 8 || line[start->length] == filter->dialect.delimiter ||
             (unsigned char)line[start->length] <= ' ' || line[start->length] == ':'))
            return true;
        if (!start->next)
            return false;
    }
}

/* Between blanks the label of a total may come last, as wc has it. `stop` is the line's newline. */
static inline bool line_ends_with_total(const char *line, const char *stop)
{
    return stop - line > 6 && memcmp(stop - 5, "total", 5) == 0 && is_blank(stop[-6]);
}
