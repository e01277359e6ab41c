/* Writes the result of mbfd-place, or its summary. */
#include "cmd/place/job.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "cli/answer.h"
#include "place/fleet.h"

enum { ROWS_AT_ONCE = 1 << 14 };

/* The columns that mbfd-place fills in. Each replaces the tasks' column of its role, if any. */
enum {
    OWN_LOAD,
    OWN_REPLICA,
    OWN_NODE,
    OWN_NODE_LOAD,
    OWN_CAPACITY,
    OWN_DEVICES,
    OWN_FROM,
    OWN_COUNT
};

static const size_t own_roles[OWN_COUNT] = {TASK_LOAD,      TASK_REPLICA,       TASK_NODE,
                                            TASK_NODE_LOAD, TASK_NODE_CAPACITY, TASK_DEVICES,
                                            TASK_FROM};
static const struct field own_fields[OWN_COUNT] = {
    {"load", COLUMN_FLOAT},      {"replica", COLUMN_INT},         {"node", COLUMN_TEXT},
    {"node_load", COLUMN_FLOAT}, {"node_capacity", COLUMN_FLOAT}, {"node_devices", COLUMN_TEXT},
    {"from", COLUMN_TEXT}};

struct result_writer {
    const struct place_job *job;
    const struct placement *placement;
    size_t at[OWN_COUNT]; /* each one's place in the result, or NO_COLUMN */
    struct builder *own;
    double *loads; /* of each node */
    bool states_capacity;
    struct buffer scratch;
};

struct span place_task_from(const struct place_job *job, const struct placement *placement,
                            uint32_t task, struct buffer *scratch)
{
    uint32_t former = job->sources[task].from, home = job->problem.tasks[task].running_on;
    if (former != NONE)
        return map_key(&job->former, former);
    bool has_moved = home != NONE && home != placement->node_of[task];
    return has_moved ? place_node_name(&job->nodes, home, scratch) : span_of("");
}

static size_t moves_count(const struct place_job *job, const struct place_outcome *outcome)
{
    size_t count = outcome->moves.count;
    for (size_t task = 0; job->former.count && task < job->problem.task_count; task++)
        count += job->sources[task].from != NONE;
    return count;
}

/* Whether some node's load is over its capacity, and node_load alone would not show that. */
static bool has_hidden_overload(const struct result_writer *writer)
{
    const struct problem *problem = &writer->job->problem;
    bool over = false, all_one = true;
    for (uint32_t node = 0; node < problem->node_count; node++) {
        double capacity = (double)problem_capacity(problem, node)[0] / writer->job->limits->scale;
        over |= writer->loads[node] > capacity;
        all_one &= capacity == 1;
    }
    return over && !all_one;
}

static bool has_replicas(const struct place_job *job)
{
    bool found = form_has(&job->tasks, TASK_REPLICAS) || form_has(&job->tasks, TASK_JOB_NODES);
    for (size_t task = 0; !found && task < job->problem.task_count; task++)
        found = job->sources[task].replica > 1;
    return found;
}

static struct table result_table(struct result_writer *writer, const struct place_outcome *outcome,
                                 struct field *fields)
{
    const struct place_job *job = writer->job;
    const struct form *tasks = &job->tasks;
    size_t count = tasks->table->field_count;
    for (size_t i = 0; i < count; i++)
        fields[i] = tasks->table->fields[i];
    for (size_t role = 0; role < TASK_NODE && tasks->headerless; role++)
        if (form_has(tasks, role))
            fields[tasks->at[role]].name = tasks->roles[role].usual[0];
    bool is_empty = count == 0;
    if (is_empty)
        fields[count++] = (struct field){"task", COLUMN_TEXT};
    bool wanted[OWN_COUNT] = {is_empty,
                              has_replicas(job),
                              true,
                              true,
                              writer->states_capacity || has_hidden_overload(writer),
                              job->problem.devices.needs,
                              job->options.may_move || moves_count(job, outcome)};
    for (size_t own = 0; own < OWN_COUNT; own++) {
        size_t other = 0;
        if (own == OWN_FROM && wanted[own] && !form_has(tasks, TASK_FROM) &&
            table_find_exact(tasks->table, "from", &other))
            cli_fail(
                "the result needs the column 'from' for moves, and the tasks have one; rename it");
        writer->at[own] = NO_COLUMN;
        if (own == OWN_LOAD && job->limits->has_sizes)
            continue;
        size_t at = writer->at[own] = form_has(tasks, own_roles[own]) ? tasks->at[own_roles[own]]
                                      : wanted[own]                   ? count++
                                                                      : NO_COLUMN;
        if (at != NO_COLUMN)
            fields[at] = (struct field){at < tasks->table->field_count ? fields[at].name
                                                                       : own_fields[own].name,
                                        own_fields[own].type};
    }
    return (struct table){"placement", count, fields};
}

static void text_add(struct builder *builder, size_t column, struct span text)
{
    if (text.length)
        builder_text(builder, column, text);
    else
        builder_missing(builder, column);
}

static struct span devices_name(uint64_t devices, struct buffer *out)
{
    for (out->length = 0; devices; devices &= devices - 1) {
        buffer_put_text(out, out->length ? "," : "");
        number_put_int(out, __builtin_ctzll(devices));
    }
    return buffer_span(out);
}

static void own_add(struct result_writer *writer, uint32_t task)
{
    const struct place_job *job = writer->job;
    struct builder *own = writer->own;
    uint32_t node = writer->placement->node_of[task];
    builder_float(own, OWN_LOAD, job->limits->wanted[job->sources[task].row]);
    text_add(own, OWN_NODE,
             node == NONE ? span_of("") : place_node_name(&job->nodes, node, &writer->scratch));
    answer_number(own, OWN_NODE_LOAD, node == NONE ? NAN : writer->loads[node]);
    if (writer->at[OWN_REPLICA] != NO_COLUMN)
        builder_int(own, OWN_REPLICA, job->sources[task].replica);
    if (writer->at[OWN_CAPACITY] != NO_COLUMN)
        answer_number(own, OWN_CAPACITY,
                      node == NONE
                          ? NAN
                          : (double)problem_capacity(&job->problem, node)[0] / job->limits->scale);
    if (writer->at[OWN_DEVICES] != NO_COLUMN)
        text_add(own, OWN_DEVICES,
                 devices_name(placement_devices(writer->placement, task), &writer->scratch));
    if (writer->at[OWN_FROM] != NO_COLUMN)
        text_add(own, OWN_FROM, place_task_from(job, writer->placement, task, &writer->scratch));
}

static bool task_changes(const struct placement *placement, uint32_t task)
{
    return placement->node_of[task] != NONE &&
           placement->node_of[task] != placement->problem->tasks[task].running_on;
}

/*
 * The tasks in the order of the result. Where the input's order would overload a node on the way,
 * the tasks that move or start exchange rows, so that the moves come first and in their order.
 */
static uint32_t *rows_order(const struct place_outcome *outcome)
{
    const struct placement *placement = &outcome->placement;
    const struct problem *problem = placement->problem;
    uint32_t *order = memory_new(problem->task_count, sizeof *order);
    for (uint32_t task = 0; task < problem->task_count; task++)
        order[task] = task;
    if (!outcome->moves.count)
        return order;
    uint32_t *steps = memory_new(problem->task_count, sizeof *steps);
    size_t count = 0;
    for (uint32_t task = 0; task < problem->task_count; task++)
        if (task_changes(placement, task))
            steps[count++] = task;
    if (!moves_are_safe(placement, steps, count)) {
        size_t next = 0;
        for (; next < outcome->moves.count; next++)
            order[steps[next]] = outcome->moves.order[next];
        for (size_t i = 0; i < count; i++)
            if (problem->tasks[steps[i]].running_on == NONE)
                order[steps[next++]] = steps[i];
    }
    free(steps);
    return order;
}

/* The input's rows of those tasks: a view if they follow each other, and otherwise a copy. */
static void rows_gather(const struct place_job *job, const uint32_t *tasks, size_t count,
                        struct builder *copy, struct column *columns)
{
    const struct form *form = &job->tasks;
    size_t first = job->sources[*tasks].row, in_turn = 1;
    while (in_turn < count && job->sources[tasks[in_turn]].row == first + in_turn)
        in_turn++;
    builder_clear(copy);
    for (size_t column = 0; column < form->table->field_count; column++)
        for (size_t i = 0; in_turn < count && i < count; i++)
            builder_copy(copy, column, &form->rows.columns[column], job->sources[tasks[i]].row);
    struct batch copied = builder_batch(copy);
    for (size_t column = 0; column < form->table->field_count; column++)
        columns[column] = in_turn < count ? copied.columns[column]
                                          : column_from_row(&form->rows.columns[column], first);
}

void place_result_write(struct place_job *job, const struct place_outcome *outcome)
{
    const struct problem *problem = &job->problem;
    struct result_writer writer = {.job = job,
                                   .placement = &outcome->placement,
                                   .own = builder_new(&(struct table){"", OWN_COUNT, own_fields}),
                                   .loads = memory_new(problem->node_count, sizeof(double))};
    for (uint32_t node = 0; node < problem->node_count; node++)
        writer.loads[node] =
            (double)placement_predicted(writer.placement, node) / job->limits->scale;
    /* A plot cannot guess a capacity in cores or bytes. */
    tables_writer(&job->tables);
    writer.states_capacity = job->limits->meaning.is_resource &&
                             tables_format(&job->tables, job->tables.output_fd) == FORMAT_RECORDS;
    struct field *fields =
        memory_new(job->tasks.table->field_count + 1 + OWN_COUNT, sizeof *fields);
    struct table table = result_table(&writer, outcome, fields);
    answer_begin(&job->tables, &table);
    struct column *columns = memory_new(table.field_count, sizeof *columns);
    struct builder *copy = builder_new(job->tasks.table);
    uint32_t *order = rows_order(outcome);
    for (size_t first = 0; first < problem->task_count; first += ROWS_AT_ONCE) {
        size_t count = MIN(problem->task_count - first, ROWS_AT_ONCE);
        builder_clear(writer.own);
        for (size_t i = first; i < first + count; i++)
            own_add(&writer, order[i]);
        rows_gather(job, order + first, count, copy, columns);
        struct batch own = builder_batch(writer.own);
        for (size_t i = 0; i < OWN_COUNT; i++)
            if (writer.at[i] != NO_COLUMN)
                columns[writer.at[i]] = own.columns[i];
        answer_add(&job->tables, &(struct batch){.row_count = count, .columns = columns});
    }
    buffer_free(&writer.scratch);
    builder_free(writer.own);
    builder_free(copy);
    free(order);
    free(columns);
    free(writer.loads);
    free(fields);
}

struct usage {
    size_t nodes, overloaded, spare;
    double shares, min_share; /* the sum and minimum of the nodes' utilisation */
    double bill;              /* with the spare nodes */
};

static struct usage usage_measure(const struct place_outcome *outcome)
{
    const struct placement *placement = &outcome->placement;
    struct usage usage = {.min_share = 1, .bill = placement_bill(placement)};
    for (uint32_t node = 0; node < placement->problem->node_count; node++) {
        if (outcome->spare && outcome->spare[node]) {
            usage.spare++;
            usage.bill += problem_price(placement->problem, node);
        }
        if (mix_is_empty(&placement->mixes[node]))
            continue;
        int64_t capacity = problem_capacity(placement->problem, node)[0];
        double share =
            capacity ? (double)placement_predicted(placement, node) / (double)capacity : 1;
        usage.nodes++;
        usage.overloaded += !placement_is_sound(placement, node);
        usage.shares += share;
        usage.min_share = fmin(usage.min_share, share);
    }
    return usage;
}

/* Rounds away the floating-point error of a sum of decimal fractions. */
static double tidy(double value)
{
    return round(value * 1e9) / 1e9;
}

void place_summary_give(struct place_job *job, const struct place_outcome *outcome, size_t bound,
                        bool as_output)
{
    enum { USUAL_COUNT = 7 };
    const struct placement *placement = &outcome->placement;
    struct usage usage = usage_measure(outcome);
    size_t tasks = job->problem.task_count, moves = moves_count(job, outcome);
    bool priced = job->problem.prices;
    double cost = tidy((double)usage.nodes - 1 + usage.min_share);
    const struct {
        struct field field;
        double value; /* NaN if it does not apply */
    } all[] = {
        {{"tasks", COLUMN_INT}, (double)tasks},
        {{"unplaced", COLUMN_INT}, (double)placement->unplaced_count},
        {{"nodes", COLUMN_INT}, (double)(usage.nodes + usage.spare)},
        {{"lower_bound", COLUMN_INT}, (double)bound},
        {{"cost", COLUMN_FLOAT}, cost},
        {{"load", COLUMN_FLOAT}, tidy(usage.shares)},
        {{"overloaded", COLUMN_INT}, (double)usage.overloaded},
        {{"moves", COLUMN_INT}, job->options.may_move || moves ? (double)moves : NAN},
        {{"spare", COLUMN_INT}, job->options.deaths ? (double)usage.spare : NAN},
        {{"price", COLUMN_FLOAT}, priced ? tidy(usage.bill) : NAN},
        {{"price_bound", COLUMN_FLOAT},
         priced && !job->options.may_move ? tidy(fleet_bound(placement)) : NAN},
    };
    struct field fields[COUNT_OF(all)];
    struct buffer further = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (!isnan(all[i].value))
            fields[count++] = all[i].field;
        if (!isnan(all[i].value) && i >= USUAL_COUNT)
            buffer_printf(&further, "; %s %.10g", all[i].field.name, all[i].value);
    }
    if (as_output) {
        struct builder *row = builder_new(&(struct table){"summary", count, fields});
        for (size_t i = 0, column = 0; i < COUNT_OF(all); i++)
            if (!isnan(all[i].value))
                answer_number(row, column++, all[i].value);
        answer_write(&job->tables, row);
    } else {
        char of_all[32] = "";
        if (job->nodes_text)
            snprintf(of_all, sizeof of_all, " of %zu", job->nodes.count);
        cli_warn("%zu of %zu tasks on %zu%s node%s; lower bound %zu; cost %.10g%s",
                 tasks - placement->unplaced_count, tasks, usage.nodes + usage.spare, of_all,
                 !job->nodes_text && usage.nodes + usage.spare == 1 ? "" : "s", bound, cost,
                 buffer_string(&further));
    }
    buffer_free(&further);
}
