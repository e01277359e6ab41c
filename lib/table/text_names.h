/* The names of a text's columns. */
#ifndef TABLE_TEXT_NAMES_H
#define TABLE_TEXT_NAMES_H

#include "table/text_layout.h"
#include "table/text_sample.h"

/* Gives the layout its columns, untyped. `header` may be NULL; the rows are the sample's data. */
void text_names_assign(struct text_layout *layout, const struct sample_row *header,
                       const struct sample *data, const char *const *names);

#endif
