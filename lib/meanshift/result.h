/* The finished values of a part: table 0 of what meanshift and peaks-merge write. */
#pragma once

#include "meanshift/agglomerate.h"
#include "meanshift/solution.h"
#include "table/builder.h"

struct result_options {
    size_t clusters; /* merge down to so many; 0 for no merging */
    enum linkage linkage;
    bool from_children; /* the points came in parts; exact ones are searched from their peaks */
};

/* What a user may need to be told. */
struct result_notes {
    double weight_ratio;    /* as summary_point_set returns it */
    bool all_windows_empty; /* there are points, but none in any seed's window */
    bool sizes_estimated;   /* the points are a sample */
    bool scaled_unasked;    /* the columns were so uneven that they were standardised */
    size_t peak_count;      /* with those that are too small to be shown */
};

/* Fails if the summary cannot account for its weight, so that peaks may be missing. */
int result_check(const struct result_notes *notes, struct error *error);

/* Makes the part's points into a solution, and returns them as part_point_set does. */
const struct point_set *result_solve(struct part *part, bool from_children, struct point_set *room,
                                     struct solution *solution, struct result_notes *notes);
/* Adds the rows to `table`, which part_write_head made. An exact part's peaks become its seeds. */
int result_fill(struct part *part, const struct result_options *options, struct builder *table,
                struct result_notes *notes, struct error *error);
