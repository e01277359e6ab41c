/* How a text is laid out, as its first lines show. */
#pragma once

#include "table/consumer.h"
#include "text/grid.h"
#include "text/line_filter.h"
#include "text/totals.h"

/* Under a header, each part of a text between blanks has its own spacing. */
struct text_part {
    uint64_t first_line;
    struct grid grid;
};

/* The other tables of a text, whose lines are passed over also after the sample. */
struct other_tables {
    struct buffer headers; /* each with its newline */
    bool gaps_end_tables;  /* no row follows an empty line before the header comes again */
    bool within;           /* the last line seen belongs to one of them */
};

struct text_layout {
    struct text_dialect dialect;
    struct decimal_marks marks;
    size_t column_count; /* 0 if there is neither a header nor a row */
    struct field *fields;
    enum column_type *any_types; /* the narrowest that each column has as PROJECT_ANY */
    bool has_header;
    bool keeps_rest; /* between blanks without a header, the last column takes further fields */
    bool is_web_log; /* the fields before the time stamp are a client, a dash and a user */
    bool short_rows; /* with a delimiter, a row may leave its last fields out */
    bool has_quoted; /* the sample shows that fields may be quoted */
    struct text_part *parts;
    size_t part_count;

    size_t body;        /* the offset of the first row */
    uint64_t next_line; /* the first line after the sample */
    struct line_filter filter;
    struct other_tables others;
    struct column_sums sums; /* of the sample, if a later row of totals is to be left out */
    struct buffer reading;   /* the claims of table/agreement.h */
};

/* The first lines of a text. */
struct text_start {
    char *text; /* whole lines, followed by eight readable bytes */
    size_t length;
    uint64_t first_line;
    const char *file;
    enum {
        START_IS_ALL,
        START_FULL,     /* no larger a sample can be had */
        START_MAY_GROW, /* a larger one can be had at once */
        START_MAY_WAIT  /* the input has paused */
    } extent;
};

enum layout_result { LAYOUT_FAILED = -1, LAYOUT_CHOSEN, LAYOUT_NEEDS_MORE };

/*
 * Chooses the layout, or refuses a text that has two. Once it is chosen, the lines of the sample
 * that are not rows are blank. The layout is to be freed whatever the result.
 */
enum layout_result text_layout_choose(struct text_layout *layout, const struct text_start *start,
                                      const struct text_options *options,
                                      const struct consumer *consumer, struct error *error);
void text_layout_free(struct text_layout *layout);

/* The grid for a line of a layout that has parts. */
const struct grid *text_layout_grid(const struct text_layout *layout, uint64_t line);
/* Blanks the lines of other tables. It must see all the lines after the sample, in order. */
void text_layout_pass_others(struct text_layout *layout, char *text, size_t length,
                             uint64_t first_line);
