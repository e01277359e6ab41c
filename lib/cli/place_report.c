/* What mbfd-place writes: the result, its summary, and the reasons for what is amiss. */
#include "cli/place_job.h"

#include <inttypes.h>
#include <math.h>

#include "cli/answer.h"
#include "place/refusal.h"

enum { NAME_SHOWN_MOST = 200, OVERLOADS_TOLD_MOST = 10, ROWS_AT_ONCE = 1 << 14 };

static const char *resource_name(const struct place_job *job, size_t resource)
{
    return job->tasks.headerless ? "load" : form_name(&job->tasks, job->task_roles[resource]);
}

static void name_put(struct buffer *out, const char *kind, struct span name)
{
    buffer_printf(out, "%s%s%.*s", kind, name.length ? " " : "",
                  (int)MIN(name.length, NAME_SHOWN_MOST), name.data);
}

static void cause_put(const struct place_job *job, uint32_t task, const struct refusal *refusal,
                      struct buffer *out)
{
    const char *name = resource_name(job, refusal->resource);
    const char *type = stream_type_names[job->problem.tasks[task].type];
    double scale = job->scales[refusal->resource], most = (double)refusal->most / scale;
    double wanted =
        form_number(&job->tasks, job->task_roles[refusal->resource], task, AMOUNT_MOST, 0);
    switch (refusal->cause) {
    case REFUSED_TOO_LARGE:
        buffer_printf(out, "is too large: its %s is %.15g, and no node has more than %.15g", name,
                      wanted, most);
        break;
    case REFUSED_TOO_LARGE_CORRECTED:
        buffer_printf(out,
                      "is too large: its %s is %.15g once corrected for its streams, and no node "
                      "has more than %.15g",
                      name, (double)refusal->wanted / scale, most);
        break;
    case REFUSED_TOO_MANY_STREAMS:
        buffer_printf(out,
                      "does not fit: it has %" PRId64
                      " streams, and the correction table for %s ends at %" PRId64,
                      refusal->wanted, type, refusal->most);
        break;
    case REFUSED_NO_SET:
        buffer_printf(out, "does not fit: it is %s, and every node has video that it may not join",
                      type);
        break;
    case REFUSED_NO_ROOM:
        buffer_printf(
            out,
            "does not fit: its %s is %.15g, and no node that it may use has more than %.15g left",
            name, wanted, most);
        break;
    case REFUSED_BY_CORRECTION:
        buffer_printf(out,
                      "does not fit: where there is room for its %s of %.15g, the correction would "
                      "pass the capacity or the table's end",
                      name, wanted);
        break;
    case REFUSED_NO_ROOM_FOR_ALL:
        buffer_put_text(out, "does not fit: no node has room for it under all its limits at once");
        break;
    case REFUSED_WITH_SERVICE:
        name_put(out, "is left out with the rest of service",
                 form_text(&job->tasks, TASK_SERVICE, task));
        buffer_put_text(out, ", which does not fit as a whole");
        break;
    }
}

static void refusal_tell(void *context, uint32_t task, const struct refusal *refusal)
{
    const struct place_job *job = context;
    struct buffer text = {0};
    name_put(&text, "task", form_text(&job->tasks, TASK_NAME, task));
    buffer_put_u8(&text, ' ');
    cause_put(job, task, refusal, &text);
    cli_warn("%s: %s", form_place(&job->tasks, task), buffer_string(&text));
    buffer_free(&text);
}

void place_refusals_tell(const struct place_job *job, struct placement *placement)
{
    refusals_explain(placement, refusal_tell, (void *)job);
}

static double node_load(const struct place_job *job, const struct placement *placement,
                        uint32_t node)
{
    return (double)placement_predicted(placement, node) / job->scales[0];
}

static void overload_put(const struct place_job *job, const struct placement *placement,
                         uint32_t node, struct buffer *out)
{
    const struct mix *mix = &placement->mixes[node];
    const int64_t *capacity = problem_capacity(&job->problem, node);
    for (size_t r = 0; r < job->problem.resource_count; r++) {
        int64_t used =
            r ? placement_used(placement, node)[r] : placement_predicted(placement, node);
        if (used > capacity[r]) {
            buffer_printf(out, " is overloaded: its %s is %.15g of %.15g", resource_name(job, r),
                          (double)used / job->scales[r], (double)capacity[r] / job->scales[r]);
            return;
        }
    }
    if (mix_clashes(mix))
        buffer_put_text(out, " runs an hd task beside other video");
    else
        buffer_printf(out,
                      " may be overloaded: its %" PRIu64 " streams are beyond the correction table",
                      mix->streams);
}

void place_overloads_tell(const struct place_job *job, const struct placement *placement)
{
    struct buffer name = {0}, text = {0};
    size_t count = 0;
    for (uint32_t node = 0; node < job->problem.node_count; node++) {
        if (placement_is_sound(placement, node) || ++count > OVERLOADS_TOLD_MOST)
            continue;
        text.length = 0;
        name_put(&text, "node", place_node_name(&job->nodes, node, &name));
        overload_put(job, placement, node, &text);
        cli_warn("%s", buffer_string(&text));
    }
    if (count > OVERLOADS_TOLD_MOST)
        cli_warn("%zu nodes in all are over a limit", count);
    buffer_free(&name);
    buffer_free(&text);
}

/* Names the result's columns, and gives the places of node and node_load among them. */
static struct table result_table(const struct form *tasks, struct field *fields, size_t added[2])
{
    size_t count = tasks->table->field_count;
    for (size_t i = 0; i < count; i++)
        fields[i] = tasks->table->fields[i];
    for (size_t role = 0; role < TASK_LIMITS && tasks->headerless; role++)
        if (form_has(tasks, role))
            fields[tasks->at[role]].name = tasks->roles[role].usual[0];
    if (count == 0) {
        fields[count++] = (struct field){"task", COLUMN_TEXT};
        fields[count++] = (struct field){"load", COLUMN_FLOAT};
    }
    added[0] = form_has(tasks, TASK_NODE) ? tasks->at[TASK_NODE] : count++;
    added[1] = form_has(tasks, TASK_NODE_LOAD) ? tasks->at[TASK_NODE_LOAD] : count++;
    fields[added[0]] =
        (struct field){form_has(tasks, TASK_NODE) ? fields[added[0]].name : "node", COLUMN_TEXT};
    fields[added[1]] = (struct field){"node_load", COLUMN_FLOAT};
    return (struct table){"placement", count, fields};
}

void place_result_write(struct place_job *job, const struct placement *placement)
{
    const struct form *tasks = &job->tasks;
    struct field *fields = memory_new(tasks->table->field_count + 4, sizeof *fields);
    size_t added[2];
    struct table table = result_table(tasks, fields, added);
    answer_begin(&job->tables, &table);

    double *loads = memory_new(job->problem.node_count, sizeof *loads);
    for (uint32_t node = 0; node < job->problem.node_count; node++)
        loads[node] = node_load(job, placement, node);
    struct column *columns = memory_new(table.field_count, sizeof *columns);
    struct builder *ours =
        builder_new(&(struct table){"", 2, (struct field[]){fields[added[0]], fields[added[1]]}});
    struct buffer name = {0};
    for (size_t first = 0; first < job->problem.task_count; first += ROWS_AT_ONCE) {
        size_t count = MIN(job->problem.task_count - first, ROWS_AT_ONCE);
        builder_clear(ours);
        for (const uint32_t *node = placement->node_of + first;
             node < placement->node_of + first + count; node++) {
            if (*node == NONE)
                builder_missing(ours, 0);
            else
                builder_text(ours, 0, place_node_name(&job->nodes, *node, &name));
            answer_number(ours, 1, *node == NONE ? NAN : loads[*node]);
        }
        for (size_t i = 0; i < tasks->table->field_count; i++)
            columns[i] = column_from_row(&tasks->rows.columns[i], first);
        for (size_t i = 0; i < 2; i++)
            columns[added[i]] = builder_batch(ours).columns[i];
        answer_add(&job->tables, &(struct batch){.row_count = count, .columns = columns});
    }
    buffer_free(&name);
    builder_free(ours);
    free(columns);
    free(loads);
    free(fields);
}

struct usage {
    size_t nodes, overloaded;
    double shares, least_share; /* of their capacities that the nodes use */
};

static struct usage usage_measure(const struct placement *placement)
{
    struct usage usage = {.least_share = 1};
    for (uint32_t node = 0; node < placement->problem->node_count; node++) {
        if (mix_is_empty(&placement->mixes[node]))
            continue;
        int64_t capacity = problem_capacity(placement->problem, node)[0];
        double share =
            capacity ? (double)placement_predicted(placement, node) / (double)capacity : 1;
        usage.nodes++;
        usage.overloaded += !placement_is_sound(placement, node);
        usage.shares += share;
        usage.least_share = fmin(usage.least_share, share);
    }
    return usage;
}

/* Drops the noise that a sum of decimal fractions gathers. */
static double tidy(double value)
{
    return round(value * 1e9) / 1e9;
}

void place_summary_give(struct place_job *job, const struct placement *placement, size_t bound,
                        bool as_output)
{
    static const struct field fields[] = {{"tasks", COLUMN_INT},     {"unplaced", COLUMN_INT},
                                          {"nodes", COLUMN_INT},     {"lower_bound", COLUMN_INT},
                                          {"cost", COLUMN_FLOAT},    {"load", COLUMN_FLOAT},
                                          {"overloaded", COLUMN_INT}};
    struct usage usage = usage_measure(placement);
    size_t tasks = job->problem.task_count;
    double cost = tidy((double)usage.nodes - 1 + usage.least_share);
    if (!as_output) {
        cli_warn("%zu of %zu tasks on %zu of %zu nodes; lower bound %zu; cost %.10g",
                 tasks - placement->unplaced_count, tasks, usage.nodes, job->nodes.count, bound,
                 cost);
        return;
    }
    double values[] = {(double)tasks,
                       (double)placement->unplaced_count,
                       (double)usage.nodes,
                       (double)bound,
                       cost,
                       tidy(usage.shares),
                       (double)usage.overloaded};
    struct builder *row = builder_new(&(struct table){"summary", COUNT_OF(fields), fields});
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        answer_number(row, i, values[i]);
    answer_write(&job->tables, row);
}
