/* The peaks of a part, and the rule by which points belong to them. */
#pragma once

#include "meanshift/basin.h"
#include "meanshift/clusters.h"
#include "meanshift/part.h"

enum peak_membership {
    MEMBERSHIP_NEAREST,
    MEMBERSHIP_BASIN,
    MEMBERSHIP_CLUSTER, /* as clusters_label gives it */
};

/* All zeros has no peaks. It must not move once it labels. */
struct solution {
    struct peaks peaks; /* in the part's space, with those that are too small to be shown */
    int64_t *numbers;   /* for each peak, its number; -1 if it is too small */
    enum peak_membership membership;
    struct point_tree tree;
    struct density density;
    struct basins basins;
    struct clusters clusters;
};

/*
 * Finds the peaks of the part's points, which part_point_set gave. `from_children` says that these
 * came in parts; exact ones are then searched from their peaks. An exact part's peaks become its
 * seeds.
 */
void solution_find(struct solution *solution, struct part *part, const struct point_set *points,
                   bool from_children);
/* The peaks that have numbers, in order. The caller frees them. */
struct peaks solution_shown(const struct solution *solution);

/* The membership that the part's sizes were counted by. */
enum peak_membership part_membership(const struct part *part);
/* Prepares to label by a membership. Only MEMBERSHIP_BASIN needs the part and its points. */
void solution_prepare(struct solution *solution, enum peak_membership membership,
                      const struct part *part, const struct point_set *points);
/* Gives each point its peak's number, or -1 if it has none or is over `most` away from it. */
void solution_label(struct solution *solution, const struct point_set *points, double most,
                    int64_t *labels);
void solution_free(struct solution *solution);
