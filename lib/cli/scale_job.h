/* The measurements that scalability reads or makes, and the tables that it writes. Failures exit.
 */
#ifndef CLI_SCALE_JOB_H
#define CLI_SCALE_JOB_H

#include "cli/form.h"
#include "scale/metrics.h"

/* The roles of columns: those that options name, those of known logs, and then the groups. */
enum { ROLE_SCALE, ROLE_THROUGHPUT, ROLE_LOSS, ROLE_COST, ROLE_TIME, ROLES_NAMED };
enum { ROLE_COMMAND = ROLES_NAMED, ROLE_SEQ, ROLE_START, ROLE_EXIT, ROLE_SIGNAL, ROLE_GROUPS };

/* Well inside what floats can square and sum. */
#define MEASUREMENT_MOST 1e100
#define SCALE_MOST 1e15

struct scale_list {
    double *scales;
    size_t count, capacity;
};

struct scale_job {
    /* From the command line; the rest is zero. */
    struct tables tables;
    const char *columns[ROLES_NAMED], *groups;
    double loss_limit;
    bool fits, predicts_measured;
    struct scale_list predicted;
    char *command, *save_path;
    struct scale_list scales;
    size_t repeats;
    double timeout;

    struct observation *observations;
    size_t count, capacity;
    struct builder *keys; /* each observation's group; NULL if there is only one */
    bool from_time;
    bool incomplete; /* some measurement failed, and is left out */
};

/* Each fills in the observations: from tables, or by running the command. */
void scale_job_read(struct scale_job *job, char *const *paths, size_t path_count);
void scale_job_run(struct scale_job *job);
void scale_job_write(struct scale_job *job);
void scale_job_free(struct scale_job *job);

/* For the readers. */
void scale_job_add(struct scale_job *job, struct observation observation);
void scale_job_add_time(struct scale_job *job, double scale, double time);
/* Adds the groups of a row to `keys`. */
void scale_job_add_keys(struct scale_job *job, const struct form *form, size_t row);
/* A number that must be there, and over 0. */
double scale_positive(const struct form *form, size_t role, size_t row, double most);

/* Knows hyperfine's export and GNU parallel's job log by their columns, and gives those roles. */
void scale_log_recognise(struct form *form, const struct table *table);
void scale_log_read(struct scale_job *job, const struct form *form);

#endif
