/* The measurements that scalability reads or makes, and the tables it writes. Failures exit. */
#pragma once

#include "cli/form.h"
#include "scale/usl.h"

/* The roles of columns: those that options name, those of known logs, and then the groups. */
enum { ROLE_SCALE, ROLE_THROUGHPUT, ROLE_LOSS, ROLE_COST, ROLE_TIME, ROLE_SIZE, ROLES_NAMED };
enum {
    ROLE_COMMAND = ROLES_NAMED,
    ROLE_SEQ,
    ROLE_START,
    ROLE_EXIT,
    ROLE_SIGNAL,
    ROLE_STDDEV,
    ROLE_TIMES,
    ROLE_GROUPS
};
enum { GROUPS_MAX = 14 };

/* These limits keep squares and sums far from overflow. */
#define MEASUREMENT_MAX 1e100
#define SCALE_MAX 1e15

struct scale_list {
    double *scales;
    size_t count, capacity;
};

struct scale_job {
    /* These are set from the command line. The other fields start as zero. */
    struct tables tables;
    const char *columns[ROLES_NAMED], *groups;
    double loss_limit;
    bool fits, predicts_measured, weak, shows_spread;
    enum scaling_law law;
    struct scale_list predicted;
    char *command, *save_path;
    struct scale_list scales;
    size_t repeats;
    double timeout;

    struct observation *observations;
    size_t count, capacity;
    struct builder *keys; /* each observation's group; NULL if there is only one */
    bool *is_left_out;    /* for each row of a table: it is no measurement */
    bool from_time;
    bool incomplete; /* some measurement failed, and is left out */
};

/* Each fills in the observations: from tables, or by running the command. */
void scale_job_read(struct scale_job *job, char *const *paths, size_t path_count);
void scale_job_run(struct scale_job *job);
void scale_job_write(struct scale_job *job);
void scale_job_free(struct scale_job *job);

/* These are for the functions that read or make observations. */
void scale_job_add(struct scale_job *job, struct observation observation);
void scale_job_add_time(struct scale_job *job, double scale, double time);
/* Sets `is_left_out`: for runs that failed, by a column of exit codes or states, and Slurm's steps.
 */
void scale_failures_find(struct scale_job *job, const struct form *form);
/* Makes groups of the columns in which rows of one scale differ, unless they are measurements. */
void scale_settings_find(const struct scale_job *job, struct form *form);
/* Appends bytes that are equal for rows of the same group. */
void scale_key_put(const struct form *form, size_t row, struct buffer *out);
/* Starts `keys` with the groups, and a further column if `last` is given. */
void scale_keys_start(struct scale_job *job, const struct form *form, const struct field *last);
/* Adds the groups of a row to `keys`. */
void scale_job_add_keys(struct scale_job *job, const struct form *form, size_t row);
/* Reads a number that must be present and over 0. */
double scale_positive(const struct form *form, size_t role, size_t row, double most);

/* Orders doubles for qsort. */
static inline int doubles_compare(const void *left, const void *right)
{
    const double *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* Recognises hyperfine's export and GNU parallel's job log by their columns, and sets the roles. */
void scale_log_recognise(struct form *form, const struct table *table);
void scale_log_read(struct scale_job *job, const struct form *form);
