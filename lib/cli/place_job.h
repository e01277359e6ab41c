/* The tables that mbfd-place reads and writes, and the problem that they state. Failures exit. */
#ifndef CLI_PLACE_JOB_H
#define CLI_PLACE_JOB_H

#include "cli/form.h"
#include "place/names.h"
#include "place/placement.h"

/* The roles of columns. Those of further limits follow, in the order of the resources. */
enum {
    TASK_LOAD,
    TASK_NAME,
    TASK_TYPE,
    TASK_STREAMS,
    TASK_SERVICE,
    TASK_NODE,
    TASK_NODE_LOAD,
    TASK_LIMITS
};
enum { NODE_CAPACITY, NODE_NAME, NODE_LIMITS };

/* The nodes as the user gave them: a count, a host list or a table. */
struct node_list {
    size_t count;
    bool numbered; /* given as a count: they are 0, 1, ..., but for those in `names` */
    struct names names;
    struct buffer rows; /* each node's row of the table, as uint32_t, or NONE */
    struct form form;
    uint32_t *name_of; /* of numbered nodes: the number in `names` + 1, or 0 */
};

struct place_job {
    /* From the command line; the rest is zero. */
    struct tables tables;
    const char *columns[TASK_LIMITS];
    const char *nodes_text, *capacity_column, *limits;
    char *eta_path;
    double capacity;
    bool capacity_given;

    struct node_list nodes;
    struct form tasks;
    struct names services;
    size_t node_roles[RESOURCES_MOST], task_roles[RESOURCES_MOST]; /* of each resource */
    double scales[RESOURCES_MOST];                                 /* its units in one */
    struct problem problem;
};

/* Reads the correction table, the nodes and the tasks, and makes the problem of them. */
void place_job_load(struct place_job *job, char *const *paths, size_t path_count);
void place_job_free(struct place_job *job);

/* The steps of that. */
void place_eta_load(struct place_job *job);
void place_nodes_load(struct place_job *job);
/* Speaks up if the nodes have no capacities, but numbers that nothing uses. */
void place_capacity_check(const struct place_job *job);
/* Sets each task's `running_on`, and the number of nodes in the problem. */
void place_nodes_match(struct place_job *job);

double place_node_capacity(const struct place_job *job, uint32_t node, size_t resource);
/* It lasts until `scratch` changes. */
struct span place_node_name(const struct node_list *nodes, uint32_t node, struct buffer *scratch);
/* The type in a row; pal if it has none. */
enum stream_type place_type_read(const struct form *form, size_t role, size_t row);
uint32_t place_streams_read(const struct form *form, size_t role, size_t row, double most);

/* On stderr: why each task without a node has none, and which nodes are over a limit. */
void place_refusals_tell(const struct place_job *job, struct placement *placement);
void place_overloads_tell(const struct place_job *job, const struct placement *placement);
/* The task table, with `node` and `node_load`. */
void place_result_write(struct place_job *job, const struct placement *placement);
/* As a row of the output, or as a line on stderr. */
void place_summary_give(struct place_job *job, const struct placement *placement, size_t bound,
                        bool as_output);

#endif
