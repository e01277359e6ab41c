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

/* Whether it is a unit, as in a second row of a header: ms, (kg). */
bool word_is_unit(struct span word);
/* Whether it is a type, as in such a row: varchar, <dbl>. */
bool word_is_type(struct span word);
/* Whether it is dots that stand for values that are not shown. */
bool word_is_ellipsis(struct span word);
/* Whether it labels a row of sums: Total, sum, "Grand total:". */
bool word_is_total(struct span word);
/* Whether it may label a row of sums, and may as well be data: All, "East Total". */
bool text_hints_at_total(struct span text);
/* Whether it is a note under a table: "Source: ...", "3 rows  2 columns". */
bool text_is_footnote(struct span text);
/* Whether it labels a row of means: Average:, mean. */
bool word_is_average(struct span word);
/* Whether it labels a row that may follow a total or a mean: Median, SD. */
bool word_is_statistic(struct span word);
/* Whether it is a time of day such as 06:40:01. */
bool word_is_clock(struct span word);

/* These take a line without the blanks at its ends. "Found 3 items" announces rows. */
bool line_announces_rows(struct span line);
/* The settings for a genome browser above a BED file's rows. */
bool line_describes_track(struct span line);
/* The header of mailq, each of whose entries has several lines. */
bool line_heads_mail_queue(struct span line);
/* Whether it is the last that pandas prints of a series: "dtype: int64". */
bool line_ends_series(struct span line);
/* Whether it says that further rows are not shown. */
bool line_tells_of_elision(struct span line);
/* Whether it says how many rows there were: "(3 rows)". */
bool line_is_row_count(struct span line);
