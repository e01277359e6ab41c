/* The finished values of a part: table 0 of what meanshift and peaks-merge write. */
#ifndef CLUSTER_RESULT_H
#define CLUSTER_RESULT_H

#include "cluster/agglomerate.h"
#include "cluster/part.h"
#include "table/builder.h"

struct result_options {
    size_t clusters; /* merge down to so many; 0 for no merging */
    enum linkage linkage;
    bool from_children; /* the points came in parts; exact ones are searched from their peaks */
};

/* What a user may need to be told. */
struct result_notes {
    double fairness; /* as summary_cloud returns it */
    bool seeds_idle; /* there are points, and no threshold, yet no search found any */
};

/* Adds the rows to `table`, which part_write_head made. An exact part's peaks become its seeds. */
int result_fill(struct part *part, const struct result_options *options, struct builder *table,
                struct result_notes *notes, struct error *error);

#endif
