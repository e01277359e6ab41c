/* What nodes and leaves used, as tables. A node and its only leaf share a row. */
#include <math.h>

#include "cmd/spawn/report.h"

enum { HOST, RANK, PARENT, STATE, EXIT, BYTES_IN, BYTES_OUT, CPU, WALL, OFFSET, ERROR, FIELDS };

struct stats {
    const struct report *report;
    struct usage *usages; /* sorted by id, and then by state */
    size_t count;
    struct builder *rows;
};

static int usage_compare(const void *left, const void *right)
{
    const struct usage *a = left, *b = right;
    return a->id != b->id ? (a->id < b->id ? -1 : 1) : (int)a->state - (int)b->state;
}

static struct stats stats_open(const struct report *report, const struct table *table)
{
    struct stats stats = {report, memory_new(1, sizeof *stats.usages), 0, builder_new(table)};
    struct cursor cursor = cursor_of(buffer_span(&report->usages));
    for (size_t capacity = 1; cursor.left > 0; stats.count += !cursor.failed) {
        stats.usages = memory_grow(stats.usages, &capacity, stats.count + 1, sizeof *stats.usages);
        usage_decode(&stats.usages[stats.count], &cursor);
    }
    qsort(stats.usages, stats.count, sizeof *stats.usages, usage_compare);
    return stats;
}

/* The first usage whose id is from `min` to `max`, or NULL. */
static const struct usage *usage_find(const struct stats *stats, uint64_t min, uint64_t max)
{
    size_t low = 0;
    for (size_t high = stats->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (stats->usages[middle].id < min)
            low = middle + 1;
        else
            high = middle;
    }
    return low < stats->count && stats->usages[low].id <= max ? &stats->usages[low] : NULL;
}

static const struct usage *usage_of_leaf(const struct stats *stats, uint32_t rank)
{
    return usage_find(stats, usage_leaf_id(rank), usage_leaf_id(rank));
}

static void seconds_put(struct builder *rows, size_t column, double seconds)
{
    builder_float(rows, column, round(seconds * 1e6) / 1e6 + 0.0);
}

/* Puts the offset and its error, which is raised so that rounding cannot make it too small. */
static void clock_put(struct builder *rows, size_t column, const struct usage *usage)
{
    if (isinf(usage->clock_error)) {
        builder_missing(rows, column);
        builder_missing(rows, column + 1);
        return;
    }
    seconds_put(rows, column, usage->clock_offset);
    seconds_put(rows, column + 1, usage->clock_error > 0 ? usage->clock_error + 1e-6 : 0);
}

static void outcome_put(const struct stats *stats, const struct usage *node, uint32_t rank)
{
    const struct report *report = stats->report;
    bool takes_part = rank != UINT32_MAX && rank_set_has(&report->job->selected, rank);
    const struct outcome_group *group = takes_part ? outcome_find(&report->outcome, rank) : NULL;
    enum state state = group ? group->state : node ? node->state : STATE_LOST;
    builder_text(stats->rows, STATE, span_of(state_name(state)));
    if (group)
        builder_int(stats->rows, RANK, job_rank(report->job, rank));
    else
        builder_missing(stats->rows, RANK);
    if (group && group->exit != EXIT_NONE)
        builder_int(stats->rows, EXIT, group->exit);
    else
        builder_missing(stats->rows, EXIT);
}

/* The row of a node, of a leaf, or of both: `node` may be NULL, and `rank` UINT32_MAX. */
static void row_put(const struct stats *stats, const char *name, const char *parent,
                    const struct usage *node, uint32_t rank)
{
    struct builder *rows = stats->rows;
    builder_text(rows, HOST, span_of(name));
    builder_text(rows, PARENT, node && node->parent.length ? node->parent : span_of(parent));
    outcome_put(stats, node, rank);
    const struct usage *leaf = rank == UINT32_MAX ? NULL : usage_of_leaf(stats, rank);
    const struct usage *used = node && node->state < STATE_UNREACHABLE ? node : leaf;
    size_t field_count = builder_table(rows)->field_count;
    if (!used) {
        for (size_t column = BYTES_IN; column < field_count; column++)
            builder_missing(rows, column);
        return;
    }
    builder_int(rows, BYTES_IN, (int64_t)used->bytes_in);
    builder_int(rows, BYTES_OUT, (int64_t)used->bytes_out);
    seconds_put(rows, CPU, used->cpu + (leaf && leaf != used ? leaf->cpu : 0));
    seconds_put(rows, WALL, used->wall);
    if (field_count > OFFSET)
        clock_put(rows, OFFSET, used);
}

/* The rows of a node that runs the leaves [first, end) of the plan. */
static void node_put(const struct stats *stats, const struct plan *plan, const char *name,
                     const char *parent, const struct usage *usage, uint32_t first, uint32_t end)
{
    bool shares = end - first == 1 && plan->kind != PLAN_LOCAL;
    row_put(stats, name, parent, usage, shares ? first : UINT32_MAX);
    struct buffer leaf = {0};
    for (uint32_t rank = first; rank < end && !shares; rank++) {
        leaf.length = 0;
        plan_leaf_name(plan, rank, true, &leaf);
        if (rank_set_has(&stats->report->job->selected, rank))
            row_put(stats, buffer_string(&leaf), name, NULL, rank);
    }
    buffer_free(&leaf);
}

/* Hosts may have been added since the tree was laid out, so their parents come from the usages. */
static void hosts_put(const struct stats *stats, const struct plan *plan, const char *root)
{
    struct buffer name = {0};
    for (uint32_t first = 0; first < plan->end_rank; first += plan->per_host) {
        const struct usage *usage =
            usage_find(stats, (uint64_t)first << 32 | 1, usage_leaf_id(first) - 1);
        if (!usage && !rank_set_has(&stats->report->job->selected, first))
            continue;
        node_put(stats, plan, hostlist_get(plan->hosts, first / plan->per_host, &name).data, root,
                 usage, first, first + plan->per_host);
    }
    buffer_free(&name);
}

static void subtree_put(const struct stats *stats, const struct plan *plan, const char *parent)
{
    if (!rank_set_touches(&stats->report->job->selected, plan->first_rank, plan->end_rank))
        return;
    struct buffer name = {0};
    plan_node_name(plan, &name);
    node_put(stats, plan, buffer_string(&name), parent,
             usage_find(stats, plan_id(plan), plan_id(plan)), plan->first_rank, plan_own_end(plan));
    if (plan->kind == PLAN_HOSTS) {
        hosts_put(stats, plan, name.data);
    } else {
        struct plan **children = plan_children(plan);
        for (struct plan **child = children; *child; child++) {
            subtree_put(stats, *child, name.data);
            plan_free(*child);
        }
        free(children);
    }
    buffer_free(&name);
}

struct builder *report_stats(const struct report *report)
{
    static const struct field fields[FIELDS] = {
        {"host", COLUMN_TEXT},     {"rank", COLUMN_INT},   {"parent", COLUMN_TEXT},
        {"state", COLUMN_TEXT},    {"exit", COLUMN_INT},   {"bytes_in", COLUMN_INT},
        {"bytes_out", COLUMN_INT}, {"cpu", COLUMN_FLOAT},  {"wall", COLUMN_FLOAT},
        {"offset", COLUMN_FLOAT},  {"error", COLUMN_FLOAT}};
    size_t count = report->job->flags & JOB_CLOCKS ? FIELDS : OFFSET;
    struct stats stats = stats_open(report, &(struct table){"nodes", count, fields});
    subtree_put(&stats, report->client->plan, "");
    free(stats.usages);
    return stats.rows;
}

struct builder *report_clocks(const struct report *report, enum status *status)
{
    static const struct field fields[] = {
        {"host", COLUMN_TEXT}, {"offset", COLUMN_FLOAT}, {"error", COLUMN_FLOAT}};
    struct stats stats = stats_open(report, &(struct table){"clocks", COUNT_OF(fields), fields});
    const struct plan *plan = report->client->plan;
    struct buffer name = {0};
    for (uint32_t rank = 0; rank < plan->end_rank; rank += plan->per_host) {
        const struct usage *usage = usage_of_leaf(&stats, rank);
        if (!usage)
            continue;
        name.length = 0;
        plan_leaf_name(plan, rank, plan->kind == PLAN_SHAPE, &name);
        builder_text(stats.rows, 0, buffer_span(&name));
        clock_put(stats.rows, 1, usage);
        if (isinf(usage->clock_error)) {
            cli_warn("%s: its clock cannot be measured", buffer_string(&name));
            *status = STATUS_PARTIAL;
        }
    }
    buffer_free(&name);
    free(stats.usages);
    return stats.rows;
}
