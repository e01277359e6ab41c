/*
 * The mergeable state of meanshift and peaks-merge, and its tables in a record stream.
 *
 * To see the density that such records hold: if head_has_parameters, set want_state and call
 * part_on_schema; pass the batches of tables 1 and up to part_rows; and then call part_values.
 */
#pragma once

#include "meanshift/parameters.h"
#include "output/writer.h"

/* All zeros is empty. */
struct part {
    bool begun; /* something was added, so that what follows must agree with the parameters */
    struct parameters parameters;
    struct parameters incoming; /* of the rows that are coming */
    struct summary summary;
    struct point_set points, seeds;
    /* Set by part_point_set: the parameters' space, with any scales that all the points decide. */
    struct space space;
};

/* Call this before adding anything that was made with these parameters. */
int part_join(struct part *part, const struct parameters *parameters, struct error *error);

/* Takes the head of the batches that follow. A part without rows agrees with any other. */
int part_on_schema(struct part *part, const struct head *head, struct error *error);
int part_rows(struct part *part, const struct batch *batch, struct error *error);

/*
 * The weighted points that the state stands for, in the part's space: its own, or else
 * `room`, which the caller frees. `weight_ratio`, unless NULL, is as summary_point_set returns it.
 */
const struct point_set *part_point_set(struct part *part, struct point_set *room,
                                       double *weight_ratio);
/* Brings other points from the parameters' space to the part's. */
void part_rescale(const struct part *part, struct point_set *points);
/* The search for the peaks of those points. Call part_point_set first. */
struct search part_search(const struct part *part);
/* The same points as a new set, in the user's units and the columns of parameters.space. */
struct point_set part_values(struct part *part);

/* Writes the head, and returns table 0's description in a builder for the caller to fill. */
struct builder *part_write_head(const struct part *part, bool merged_down, struct writer *writer,
                                struct error *error);
/* Whether table 0 lists clusters made by merging, and not the peaks of the density. */
bool head_is_merged_down(const struct head *head);
/* Call part_point_set first. */
int part_write_state(const struct part *part, struct writer *writer, struct error *error);

/* Drops what was added. The parameters stay, for the head of a wave that has no points. */
void part_clear(struct part *part);
void part_free(struct part *part);
