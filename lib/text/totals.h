/* Telling a row of totals from data: it is labelled so, and its numbers are the sums. */
#pragma once

#include "table/place.h"
#include "text/sample.h"

/* The sums of a table's columns over some rows. */
struct column_sums {
    struct column_sum {
        double sum, largest, smallest;
        size_t count;
        bool rounded; /* some value has a unit, and so only two or three digits */
        bool has_negative;
        bool is_irregular; /* its values are not 1, 2, 3, ... */
    } * columns;
    size_t count;
    struct decimal_marks marks;
    size_t margin;      /* the columns before this one are empty */
    bool has_labels;    /* every row has a value in that one */
    bool has_subtotals; /* some row such as "East Total" was a sum */
};

/* A row in doubt is refused only as the last one; a row whose evidence conflicts, anywhere. */
enum total_verdict { TOTAL_IS_DATA, TOTAL_IN_DOUBT, TOTAL_CONFLICTS, TOTAL_IS_SUMMARY };

/* What a row is labelled, in its first or last cell. A hint is "All" or "East Total". */
enum summary_label { LABEL_NONE, LABEL_EMPTY, LABEL_HINT, LABEL_TOTAL, LABEL_AVERAGE };

void column_sums_start(struct column_sums *sums, size_t count, struct decimal_marks marks);
void column_sums_add(struct column_sums *sums, const struct sample_row *row);
void column_sums_free(struct column_sums *sums);

/* `text` is set to the label, if there is one. */
enum summary_label summary_label_of(const struct sample_row *row, size_t margin, struct span *text);
/* Judges a labelled row against the sums of all the rows that it would sum up. */
enum total_verdict total_judge(const struct column_sums *sums, const struct sample_row *row,
                               enum summary_label label);
/* How many of the row's numbers are the sum or the mean of a column whose values differ. */
size_t total_count_matches(const struct column_sums *sums, const struct sample_row *row);
/* Judges a labelled row when the sums are those of only the first of the rows above it. */
enum total_verdict late_total_judge(const struct column_sums *sums, const struct sample_row *row,
                                    enum summary_label label);
/* Whether each number is less than one of its column, which a total could not be. */
bool total_is_too_small(const struct column_sums *sums, const struct sample_row *row);
/* Sets the error for a row that is in doubt; the caller adds the place. Returns -1. */
int total_refuse(struct error *error);
