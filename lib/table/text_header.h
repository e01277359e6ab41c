/* Guessing which row of a sample, if any, names the columns. */
#ifndef TABLE_TEXT_HEADER_H
#define TABLE_TEXT_HEADER_H

#include "table/text_sample.h"

struct heading {
    bool has_header; /* it is the row before the first */
    size_t first;    /* the first row of data; any others before it are titles */
};

/* `names` are those that the user gave, or NULL. The sample has a row. */
struct heading heading_guess(const struct sample *sample, const char *const *names);

/* Whether the user calls a column c1, c2, ..., and so expects no header. */
bool names_are_default(const char *const *names);

/* Whether a row that was a comment, as in "# x y", names the columns of a sample without header. */
bool comment_is_header(const struct sample_row *comment, const struct sample *sample,
                       const char *const *names);

#endif
