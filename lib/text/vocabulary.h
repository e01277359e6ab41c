/* What English words say about a line: whether it names columns, holds values, or sums them up. */
#pragma once

#include "base/buffer.h"

enum word_class {
    WORD_OTHER,
    WORD_NAME,       /* it is often the name of a column, and seldom a value: status, pid */
    WORD_NAME_MAYBE, /* it is often either: user, server */
    WORD_VALUE,      /* it is often a value, and seldom a name: failed, yes */
    WORD_NOTHING,    /* it stands where a value is lacking: n/a, null */
    WORD_PROSE,      /* it joins the words of a sentence: the, is */
};

/* Letter case, a plural's s and digits at the end do not count. user_id is classed as id is. */
enum word_class word_classify(struct span word);

/* Whether it is a unit or a type, as in a second row of a header: ms, (kg), varchar. */
bool word_is_unit(struct span word);
/* Whether it labels a row of sums: Total, sum, "Grand total:". */
bool word_is_total(struct span word);
/* Whether it labels a row of means: Average:, mean. */
bool word_is_average(struct span word);
/* Whether it is a time of day such as 06:40:01. */
bool word_is_clock(struct span word);

/* Whether a line, without blanks at its ends, says how many rows there were: "(3 rows)". */
bool line_is_row_count(struct span line);
