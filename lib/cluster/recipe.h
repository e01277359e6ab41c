/* The settings that a part was made with. They travel in its head, and only equal ones merge. */
#ifndef CLUSTER_RECIPE_H
#define CLUSTER_RECIPE_H

#include "cluster/search.h"
#include "cluster/space.h"
#include "cluster/summary.h"
#include "table/batch.h"

enum goal {
    GOAL_PEAKS,
    GOAL_BANDWIDTH, /* an estimate of it */
    GOAL_SWEEP,     /* the number of peaks against the bandwidth */
    GOAL_CENTROIDS, /* a table of them, to be merged down */
};

enum { SAMPLE_SIZE_DEFAULT = 32768, SAMPLE_SIZE_MOST = 1 << 24, SWEEP_COUNT_MOST = 1000 };

#define BANDWIDTH_LEAST 1e-300
#define BANDWIDTH_MOST 1e300
#define GEO_BANDWIDTH_LEAST 1e-6

/* `count` bandwidths from low to high, in equal ratios. A count of 0 is to choose them. */
struct sweep {
    double low, high;
    size_t count;
};

struct recipe {
    enum goal goal;
    struct kernel kernel; /* in the user's units; the bandwidth is 0 if it is not known */
    double min_density;
    bool exact, adaptive;
    enum seeding seeding;
    size_t sample_size;
    struct sweep sweep;
    struct space space;
};

/* Each list ends with NULL, and is in the order of its enum. */
extern const char *const kernel_names[], *const seeding_names[];

/* Whether the state is the points themselves, and not a summary. */
static inline bool recipe_keeps_points(const struct recipe *recipe)
{
    return recipe->goal == GOAL_CENTROIDS || (recipe->goal == GOAL_PEAKS && recipe->exact);
}

/* Sets the bandwidth, and the space's unit to suit it. */
void recipe_set_bandwidth(struct recipe *recipe, double bandwidth);
/* An empty summary, and a search, for points in the recipe's space. */
struct summary recipe_summary(const struct recipe *recipe);
struct search recipe_search(const struct recipe *recipe);

/* The columns of table 0 that come before the coordinates, and whether those follow. */
size_t recipe_result_fields(const struct recipe *recipe, const struct field **fields);
static inline bool recipe_shows_coordinates(const struct recipe *recipe)
{
    return recipe->goal == GOAL_PEAKS || recipe->goal == GOAL_CENTROIDS;
}
/* Whether a coordinate of this name needs a _ after it in a result, as size does, and size_. */
bool name_is_taken(const char *name);

bool head_has_recipe(const struct head *head);
void recipe_put_maker(const struct recipe *recipe, struct buffer *out);
/* Replaces the recipe by that of a head that has one. */
int recipe_read(struct recipe *recipe, const struct head *head, struct error *error);
/* Checks that two recipes have the same settings. The error names the first that differs. */
int recipe_agree(const struct recipe *a, const struct recipe *b, struct error *error);
/* Checks their column names too, and takes real ones over default ones. */
int recipe_join(struct recipe *recipe, const struct recipe *other, struct error *error);

/* Replaces the recipe. */
void recipe_copy(struct recipe *recipe, const struct recipe *other);
void recipe_free(struct recipe *recipe);

#endif
