/* Finding the leaf that a row names: by host, with or without its user, by label, or by rank. */
#ifndef CLI_FRONT_SEATS_H
#define CLI_FRONT_SEATS_H

#include "tree/plan.h"

struct seats {
    struct seat *seats; /* by name, and then by leaf */
    size_t count, capacity, leaf_count;
};

/* They last as long as the process. */
void seats_make(struct seats *seats, const struct plan *plan, const struct rank_set *selected);
/* Gives the leaf's place among the selected. The leaves of one host take turns. */
bool seats_find(struct seats *seats, struct span name, size_t *leaf);

#endif
