/* The sort keys of a row as bytes that span_compare puts in the order of the rows. */
#pragma once

#include "output/sorter.h"
#include "table/cells.h"

/* What the values so far have shown of one key. */
struct key_evidence {
    bool has_version, has_plain_number; /* the second could be no version, as -1 or 2e3 */
    bool has_fraction;                  /* a number with a point */
    bool has_grouped;                   /* a text such as 1,200 */
    bool has_ambiguous, has_nonzero;
    struct cells witnesses; /* one value for each of the last two */
};

/* Whether numbers such as 1.10 sort as versions. It can change as more rows come. */
static inline bool key_is_versions(const struct key_evidence *evidence)
{
    return evidence->has_version && !evidence->has_plain_number;
}

/* Appends one key of a row, as the evidence before it has it, and then adds to that evidence. */
void sort_key_put(const struct column *column, size_t row, struct sort_direction direction,
                  bool is_sql, struct key_evidence *evidence, struct buffer *out);
