/* How a text is laid out, as guessed from its first lines. */
#ifndef TABLE_TEXT_LAYOUT_H
#define TABLE_TEXT_LAYOUT_H

#include "table/consumer.h"
#include "table/place.h"
#include "table/text_noise.h"

struct text_layout {
    char delimiter;
    struct decimal_marks marks;
    size_t column_count; /* 0 if there is neither a header nor a row */
    struct field *fields;
    enum column_type *any_types; /* the narrowest that each column has as WANT_ANY */
    bool has_header;
    bool keeps_rest; /* between blanks, the last column takes any further fields */
    bool tentative;  /* the next line might well change the guess */
    size_t body;     /* the offset of the first row */
    struct text_noise noise;
};

/*
 * `text` is whole lines, followed by eight readable bytes; `is_all` says that no more follow.
 * The layout is to be freed even after a failure.
 */
int text_layout_guess(struct text_layout *layout, struct span text, bool is_all, const char *file,
                      const struct text_options *options, const char *const *names,
                      struct error *error);
void text_layout_free(struct text_layout *layout);

#endif
