/* The outline of a sample: its headers, and the rows under each. The rest are titles and footers.
 */
#pragma once

#include "table/consumer.h"
#include "text/headed.h"

struct section {
    const struct sample_row *header; /* NULL if the text has none */
    size_t first, end;               /* its rows in the sample */
    size_t table;                    /* the first section that has the same header */
};

struct outline {
    struct sample sample;
    struct section *sections; /* at least one */
    size_t section_count, table_count;
    struct header_evidence evidence;  /* for the first header, or else for the first row as one */
    const struct sample_row *doubted; /* the row that this is about, if it is undecided */
    bool header_fits;                 /* the first header has the shape of its rows */
    struct sample comment;            /* owns the header, if that is a comment */
};

void outline_find(struct outline *outline, struct span text, struct text_dialect dialect,
                  const struct text_options *options, const struct text_clues *clues);
void outline_free(struct outline *outline);

static inline struct row_range section_rows(const struct outline *outline,
                                            const struct section *section)
{
    return sample_range(&outline->sample, section->first, section->end);
}
