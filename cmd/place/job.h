/* The tables that mbfd-place reads and writes, and the problem that they state. Failures exit. */
#pragma once

#include "base/map.h"
#include "cli/form.h"
#include "place/meaning.h"
#include "place/planner.h"
#include "table/columns.h"

/* The roles of columns. Options name those before TASK_NAMED. */
enum {
    TASK_LOAD,
    TASK_NAME,
    TASK_TYPE,
    TASK_STREAMS,
    TASK_SERVICE,
    TASK_NODE,
    TASK_APART,
    TASK_PRIORITY,
    TASK_REPLICAS,
    TASK_NAMED,
    TASK_REPLICA = TASK_NAMED,
    TASK_NODE_LOAD,
    TASK_NODE_CAPACITY,
    TASK_FROM,
    TASK_DEVICES,
    TASK_STATE,
    TASK_JOB_ID, /* this and the next two are Slurm's */
    TASK_JOB_NODES,
    TASK_JOB_NODELIST,
    TASK_ROLES
};
enum {
    NODE_CAPACITY,
    NODE_NAME,
    NODE_PRICE,
    NODE_COUNT,
    NODE_STATE,
    NODE_PARTITION,
    NODE_AVAIL,
    NODE_TAINTS,
    NODE_KUBE_ROLES,
    NODE_ROLES
};

enum availability {
    AVAILABILITY_OPEN,
    AVAILABILITY_CLOSED, /* it keeps its tasks, and takes no new one */
    AVAILABILITY_GONE,   /* its tasks are placed anew */
};

/* The nodes as the user gave them: a count, a host list or a table. */
struct node_list {
    size_t count;
    bool numbered; /* the nodes are 0, 1, ..., except those in `names` */
    struct map names;
    struct node_entry {
        uint32_t row; /* of the table, or NONE */
        enum availability state;
    } * entries; /* of each name, unless the nodes are numbered */
    size_t entry_capacity;
    struct map partitions; /* from a node's number to a struct buffer with its Slurm partitions */
    struct form form;
    bool is_slurm;
    bool has_workers;         /* some node is not only part of Kubernetes' control plane */
    size_t cpu_states_column; /* sinfo's CPUS(A/I/O/T), or NO_COLUMN; set if `is_slurm` */
    uint32_t *name_of;        /* of numbered nodes: the number in `names` + 1, or 0 */
};

/* Where a task comes from. */
struct task_source {
    uint32_t row;
    uint32_t replica; /* from 1 if its row stands for several tasks; otherwise 0 */
    uint32_t from;    /* the number in `former` of the node that it must leave, or NONE */
};

/* A resource that the tasks ask for and the nodes have. Amounts are in the unit of the tasks. */
struct limit {
    size_t task_column;     /* NO_COLUMN for the load of Slurm jobs that take whole nodes */
    size_t node_column;     /* NO_COLUMN if `otherwise` is every node's */
    size_t portion_column;  /* of the nodes: what is used or free of `node_column`; or NO_COLUMN */
    size_t share_column;    /* of the tasks: how much of each device they take; or NO_COLUMN */
    struct meaning meaning; /* of the tasks' column */
    bool is_named;          /* the user paired the columns */
    bool by_device, has_sizes;           /* `has_sizes`: the tasks' cells are such as 6Gi */
    const char *given_name, *given_text; /* NAME=TEXT or TEXT of --capacity; may be NULL */

    double *wanted, *offered; /* for each row of the tasks, and of the nodes */
    double *busy;     /* for each row of the nodes, what `portion_column` shows in use; or NULL */
    double otherwise; /* for a node that states none, or NaN */
    double scale;     /* its amount_scale */
};

struct place_job {
    /* These are set from the command line. The other fields start as zero. */
    struct tables tables;
    const char *columns[TASK_NAMED];
    const char *nodes_text, *capacity_column, *capacity_text, *limit_list, *match_list;
    const char *devices_column, *price_column, *drain_list;
    struct column_list capacities; /* from --capacity: a name, its amount, a name, ... */
    char *eta_path;
    double headroom;
    struct place_options options;

    struct node_list nodes;
    struct form tasks;
    struct task_source *sources; /* of each task */
    struct map services, former;
    size_t drained_count; /* tasks that --drain moves */
    struct limit limits[RESOURCES_MAX];
    struct buffer rules_text; /* the rules in force besides the limits, for a message */
    struct problem problem;
};

/* Reads the correction table, the nodes and the tasks, and makes the problem of them. */
void place_job_load(struct place_job *job, char *const *paths, size_t path_count);
void place_job_free(struct place_job *job);

/* These are the steps of place_job_load, in order. */
void place_eta_load(struct place_job *job);
void place_tasks_load(struct place_job *job, char *const *paths, size_t path_count);
/* `task_count` is how many nodes of a kind without a count can be of use. */
void place_nodes_load(struct place_job *job, size_t task_count);
/* Sets each task's `running_on` from its `from`, the number of nodes, and which are closed. */
void place_nodes_match(struct place_job *job);
void place_rules_read(struct place_job *job);
void place_limits_pair(struct place_job *job);
void place_amounts_read(struct place_job *job);

/* Sets a limit's `wanted`, `offered`, `busy` and `otherwise`. Those before it must be read. */
void place_limit_read(struct place_job *job, struct limit *limit);

/* A node's row of the table, or NONE. */
static inline uint32_t place_node_row(const struct node_list *nodes, uint32_t node)
{
    return nodes->numbered ? NONE : nodes->entries[node].row;
}

/* The name lasts until `scratch` changes. */
struct span place_node_name(const struct node_list *nodes, uint32_t node, struct buffer *scratch);
const char *place_limit_name(const struct place_job *job, size_t resource);
/* The number of nodes that a row's Slurm job takes; otherwise 1. */
double place_job_width(const struct place_job *job, size_t row);
/* What one task asks for, in the unit of its column. */
double place_task_demand(const struct place_job *job, size_t task, size_t resource);
/* The type in a row; pal if it has none. */
enum stream_type place_type_read(const struct form *form, size_t role, size_t row);
uint32_t place_streams_read(const struct form *form, size_t role, size_t row, double most);

/* The cells of tables that Slurm and kubectl print. */

struct amount {
    double value;        /* NaN if the cell is empty */
    double decimal_unit; /* 1e6 for a size written in MB, and so on; otherwise 0 */
    bool has_unit, in_bytes;
    bool per_node, per_cpu; /* Slurm's 4Gn and 4Gc */
};

/* Reads 0.5, 22%, 500m, 6Gi or 32+, and sums a list with commas. False if it is none of them. */
bool place_amount_parse(struct span text, struct decimal_marks marks, struct amount *amount);
/* Finds gpu or mem in a list such as gpu:a100:4(S:0-1), gres/gpu:2 or cpu=4,mem=1G,gres/gpu=2. */
struct amount place_tres_find(struct span text, const char *name);
/* Reads a cell likewise, or finds the resource in it if the column is a list of Slurm's. */
struct amount place_amount_read(const struct form *form, size_t column, size_t row,
                                const char *tres);
/* Whether the cell is kubectl's <none>, which is an amount of 0. */
bool place_cell_is_none(const struct form *form, size_t column, size_t row);
/* The text, or nothing for <none>, (null), (Resources) and the like. */
struct span place_text(struct span text);
/* The model in a list such as gpu:a100:2; nothing if it names none, or several. */
struct span place_gpu_model(struct span tres);
/* A node's price, with or without its currency and period. NaN if the node is not on offer. */
double place_price_read(const struct form *form, size_t row);
/* The first column whose whole name is among those words and that has no role, or NO_COLUMN. */
size_t place_column_among(const struct form *form, const struct table *table, const char *words);

/* The states of nodes and jobs. */

/* What a row of the nodes says of its node. `all_known`: an unknown state closes the node. */
enum availability place_node_availability(const struct place_job *job, size_t row, bool all_known);
/* Whether the nodes' column of states has any that is known. Notes what the states leave open. */
bool place_states_survey(struct place_job *job);
struct cpu_states {
    double idle, total;
};
/* Reads allocated/idle/other/total. False if that is a sum over several nodes. */
bool place_cpu_states_read(const struct form *form, size_t column, size_t row,
                           struct cpu_states *states);
/* The share of a node that sinfo shows in use. One that is mixed and has no task counts as full. */
double place_node_busy_share(const struct place_job *job, size_t row, bool has_tasks);
/* Whether a job's or a pod's state says that it holds nothing any more. */
bool place_job_has_ended(struct span state);

/* On stderr: the limits in force; why tasks have no node; and which nodes are over a limit. */
void place_limits_tell(const struct place_job *job);
void place_refusals_tell(const struct place_job *job, struct placement *placement);
void place_overloads_tell(const struct place_job *job, const struct placement *placement);
/* Says so if running tasks break --apart or --match. */
void place_breaches_tell(const struct place_job *job, const struct placement *placement);
/* Says so if nodes have room that only the end of the correction table keeps from use. */
void place_table_end_tell(const struct place_job *job, const struct placement *placement);

/* The task table, with `node` and `node_load`. */
void place_result_write(struct place_job *job, const struct place_outcome *outcome);
/* Writes the summary as a row of the output, or as a line on stderr. */
void place_summary_give(struct place_job *job, const struct place_outcome *outcome, size_t bound,
                        bool as_output);
/* The node that a task has left, by name; empty if it has not moved. */
struct span place_task_from(const struct place_job *job, const struct placement *placement,
                            uint32_t task, struct buffer *scratch);
