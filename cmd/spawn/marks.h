/* The end marks of the result's waves, which say what leaves each covers, lacks and has as failed.
 */
#pragma once

#include "cmd/spawn/report.h"

/* Set `report`, and leave the rest zero. */
struct result_marks {
    struct report *report;
    uint64_t wave_count;
    bool is_open;             /* a wave's rows have been written, but not its mark */
    struct rank_set covered;  /* of that wave */
    struct rank_set missing;  /* likewise */
    struct rank_set recorded; /* the leaves that some mark has named */
    struct portion inner;     /* what that wave says of inner trees */
    struct rank_set ranks;
};

/* Notes a wave whose rows have been written. */
void result_marks_open(struct result_marks *marks, const struct portion *portion,
                       const struct rank_set *missing);
/* Appends the mark of the open wave, if there is one. */
void result_marks_close(struct result_marks *marks, struct buffer *out);
/* As result_marks_close, once the run has ended: every leaf that did not succeed gets named. */
void result_marks_finish(struct result_marks *marks, struct buffer *out);
void result_marks_free(struct result_marks *marks);
