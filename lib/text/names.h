/* The names that the user gave for columns, as evidence of how a text is laid out. */
#pragma once

#include "text/sample.h"

/* Each list of names ends with NULL, and may be NULL. */

/* Whether one of them is this text, or with `or_first_words` its first words, as table_find has it.
 */
bool names_fit_text(const char *const *names, struct span text, bool or_first_words);

struct names_match {
    size_t found, lacking;
};

/* How many of them a row has. Numbers within its width, c1, c2, ... and _host count as neither. */
struct names_match names_match(const char *const *names, const struct sample_row *row);

/* The number of the column that a name such as 2 or c2 gives, or 0. */
size_t name_position(const char *name);
/* Whether some column is called c1, c2, ..., as those without a header are. */
bool names_are_default(const char *const *names);
/* The highest column that is given by its position, or 0. */
size_t names_highest_position(const char *const *names);

/* Whether the text is that number in decimal digits. */
bool text_is_count(struct span text, size_t count);
