/* Weighing the evidence that a row names the columns of the rows under it. */
#pragma once

#include "text/sample.h"

enum header_verdict {
    VERDICT_DATA,
    VERDICT_LIKELY_DATA,
    VERDICT_UNDECIDED,
    VERDICT_LIKELY_HEADER,
    VERDICT_HEADER,
};

struct header_evidence {
    enum header_verdict verdict;
    int points;          /* positive for a header, negative for data */
    size_t named;        /* how many of the user's names the row has */
    size_t over_numbers; /* how many of its words stand over numbers */
};

/* A row, and those under it, all cut into the same columns. */
struct header_trial {
    const struct sample_row *row;
    struct row_range below;
    const char *const *names; /* the user's, or NULL */
    bool delimited;           /* a delimiter parts the fields, or would if there were several */
    bool padded;              /* runs of blanks line the fields up */
    bool expected;            /* the text is known to be a table, and tables tend to have headers */
    bool wants_numbers;       /* as in struct consumer */
    bool in_table_file;       /* the file's name ends in .csv or .tsv */
};

/* A quick test that every header passes, of a row that need not be cut into its columns yet. */
bool row_may_be_header(const struct sample_row *row, const char *const *names);
struct header_evidence header_weigh(const struct header_trial *trial);
