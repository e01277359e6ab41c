/* The settings that a part was made with. They travel in its head, and only equal ones merge. */
#pragma once

#include "meanshift/search.h"
#include "points/space.h"
#include "points/summary.h"
#include "table/batch.h"

enum goal {
    GOAL_PEAKS,
    GOAL_BANDWIDTH, /* an estimate of the bandwidth */
    GOAL_SWEEP,     /* the number of peaks against the bandwidth */
    GOAL_CENTROIDS, /* a table of centroids, to be merged by --clusters */
    GOAL_MODES,     /* the significant peaks, without a bandwidth */
};

enum { SAMPLE_SIZE_DEFAULT = 32768, SAMPLE_SIZE_MAX = 1 << 24, SWEEP_COUNT_MAX = 1000 };

#define BANDWIDTH_MIN 1e-300
#define BANDWIDTH_MAX 1e300
#define GEO_BANDWIDTH_MIN 1e-6

/* `count` bandwidths from low to high, in equal ratios. A count of 0 is to choose them. */
struct sweep {
    double low, high;
    size_t count;
};

struct parameters {
    enum goal goal;
    struct kernel kernel; /* in the user's units; the bandwidth is 0 if it is not known */
    double min_density;
    bool exact, adaptive;
    enum seeding seeding;
    size_t sample_size;
    struct sweep sweep;
    size_t peak_count; /* the number of modes that is asked for, or 0 */
    double min_size;   /* smaller clusters are noise */
    bool nearest;      /* points belong to the nearest peak, and not to their basin's */
    bool standardise;  /* the columns are divided by their standard deviations in the end */
    struct space space;
};

/* Each list ends with NULL, and is in the order of its enum. */
extern const char *const kernel_names[], *const seeding_names[];

/* Whether the state is the points themselves, and not a summary. */
static inline bool parameters_keeps_points(const struct parameters *parameters)
{
    return parameters->goal == GOAL_CENTROIDS ||
           (parameters->goal == GOAL_PEAKS && parameters->exact);
}

/* Sets the bandwidth, and the space's unit to suit it. */
void parameters_set_bandwidth(struct parameters *parameters, double bandwidth);
/* An empty summary, and a search, for points in the parameters' space. */
struct summary parameters_summary(const struct parameters *parameters);
struct search parameters_search(const struct parameters *parameters);

/* The columns of table 0 that come before the coordinates, and whether those follow. */
size_t parameters_result_fields(const struct parameters *parameters, const struct field **fields);
static inline bool parameters_shows_coordinates(const struct parameters *parameters)
{
    return parameters->goal != GOAL_BANDWIDTH && parameters->goal != GOAL_SWEEP;
}

bool head_has_parameters(const struct head *head);
void parameters_put_maker(const struct parameters *parameters, struct buffer *out);
/* Replaces the parameters with those of a head for which head_has_parameters is true. */
int parameters_read(struct parameters *parameters, const struct head *head, struct error *error);
/* Checks that the settings are the same. The error names the first that differs. */
int parameters_agree(const struct parameters *a, const struct parameters *b, struct error *error);
/* As parameters_agree, and joins the column names as space_join_name does. */
int parameters_join(struct parameters *parameters, const struct parameters *other,
                    struct error *error);

/* Replaces the parameters with a copy of `other`. */
void parameters_copy(struct parameters *parameters, const struct parameters *other);
void parameters_free(struct parameters *parameters);
