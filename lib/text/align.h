/* Finding the columns of a table whose fields are parted by blanks, from its header and rows. */
#pragma once

#include "text/grid.h"

struct alignment {
    struct grid grid;
    struct text_field *names; /* for each column; it may be empty */
    bool *joined;             /* for each word of the header: it continues the name before it */
    size_t word_count;        /* of the header, and so of `joined` */
    bool has_labels;          /* the first column has no name over it */
    bool padded;              /* runs of blanks line the header or the rows up */
};

/*
 * `names` are those that the user gave, or NULL. A `model`, if there is one, is the alignment of
 * the same header with other spacing, and the result has the same columns.
 */
void alignment_find(struct alignment *alignment, const struct sample_row *header,
                    struct row_range rows, const char *const *names, const struct alignment *model);
void alignment_free(struct alignment *alignment);
