/* A row of a sample taken as a header, with the rows under it cut into its columns. */
#pragma once

#include "text/align.h"
#include "text/header.h"

/* What the layout of a text is chosen from, besides the text. */
struct text_clues {
    const char *const *names; /* those that the user gave, or NULL */
    bool in_table_file;       /* the file's name ends in .csv or .tsv */
    bool expects_table;       /* that, or the delimiter was given */
    bool wants_numbers;       /* as in struct consumer */
};

struct headed_table {
    struct sample_row names; /* a cell for each column */
    struct row_range rows;
    bool *numeric; /* for each column */
    bool has_numbers;
    bool short_rows; /* with a delimiter: most rows leave their last fields out */
    bool fits;       /* the rows have the header's shape */

    bool between_blanks;
    struct alignment alignment; /* this and the rest are used between blanks only */
    struct sample cut;          /* owns `rows` */
    struct grid_cutter cutter;
};

/* How a row fits a table, and what it has in the numeric columns. */
struct row_match {
    enum row_fit fit;
    size_t values, words;
};

/* `model` is as for alignment_find. The rows must outlast the table. */
void headed_table_make(struct headed_table *table, char delimiter, const struct sample_row *header,
                       struct row_range rows, const struct text_clues *clues,
                       const struct alignment *model);
void headed_table_free(struct headed_table *table);
struct header_evidence headed_table_weigh(const struct headed_table *table,
                                          const struct text_clues *clues);
/* The row is one of the sample, as it was split. */
struct row_match headed_table_match(struct headed_table *table, const struct sample_row *row);

/* Whether the row is plainly one of the table's. */
static inline bool row_match_is_data(struct row_match match)
{
    return match.fit == FIT_TIGHT && match.values >= match.words;
}
