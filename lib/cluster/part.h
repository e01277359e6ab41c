/*
 * The mergeable state of meanshift and peaks-merge, and its tables in a record stream.
 *
 * To see the density that such records hold: if head_has_recipe, set want_state and call
 * part_offer; pass the batches of tables 1 and up to part_rows; and then call part_values.
 */
#ifndef CLUSTER_PART_H
#define CLUSTER_PART_H

#include "cluster/recipe.h"
#include "table/writer.h"

/* All zeros is empty. */
struct part {
    bool begun; /* something was added, so that what follows must agree with the recipe */
    struct recipe recipe;
    struct recipe offered; /* of the rows that are coming */
    struct summary summary;
    struct cloud points, seeds;
};

/* Comes before anything that was made with this recipe is added. */
int part_join(struct part *part, const struct recipe *recipe, struct error *error);

/* Takes the head of the batches that follow. A part without rows agrees with any other. */
int part_offer(struct part *part, const struct head *head, struct error *error);
int part_rows(struct part *part, const struct batch *batch, struct error *error);

/*
 * The weighted points that the state stands for, in the recipe's space: the part's own, or else
 * `room`, which the caller frees. `fairness`, unless NULL, is as summary_cloud returns it.
 */
const struct cloud *part_cloud(struct part *part, struct cloud *room, double *fairness);
/* The search for the peaks of those points. After part_cloud. */
struct search part_search(const struct part *part);
/* A new cloud of the same in the user's columns, which recipe.space.names names. */
struct cloud part_values(struct part *part);

/* Writes the head, and returns table 0's description in a builder for the caller to fill. */
struct builder *part_write_head(const struct part *part, bool merged_down, struct writer *writer,
                                struct error *error);
/* Whether table 0 lists clusters made by merging, and not the peaks of the density. */
bool head_is_merged_down(const struct head *head);
/* After part_cloud. */
int part_write_state(const struct part *part, struct writer *writer, struct error *error);

/* Drops what was added; the recipe stays, for the head of a wave that has nothing. */
void part_clear(struct part *part);
void part_free(struct part *part);

#endif
