/* Reads the amounts of each limit, and brings them to one unit. */
#include "cmd/place/job.h"

#include <math.h>
#include <strings.h>

#include "cli/answer.h"

/* Sizes without a unit are taken for bytes if all are this large. */
#define BYTES_MIN 0x1p24
/* Beside thousandths of a core, a node with so many processors has thousandths too. */
#define MILLICORES_MIN 1000

/* The amounts of the tasks, or of the nodes, as they were written. */
struct side {
    const char *name;
    double *values;
    bool *has_unit;
    size_t count;
    double unit;               /* of the values that have none; 0 while it is unknown */
    double bare_min, bare_max; /* of those values that are over 0 */
    bool has_bytes, is_memory, is_size;
};

/* Memory is made and sold in powers of 1,024, even where they are called MB or GB. */
static double binary_unit(double unit)
{
    return unit >= 1e3 ? ldexp(1, 10 * (int)lround(log2(unit) / 10)) : unit;
}

static struct side side_new(const char *name, size_t count, bool is_slurm,
                            const struct meaning *resource)
{
    struct side side = {.name = name,
                        .values = memory_new(count, sizeof(double)),
                        .has_unit = memory_new(count, sizeof(bool)),
                        .count = count,
                        .unit = meaning_of(name).unit,
                        .bare_min = INFINITY};
    side.is_memory = meaning_is(resource, "memory") || meaning_is(resource, "gpu memory");
    side.is_size = side.is_memory || meaning_is(resource, "disk");
    if (side.is_memory)
        side.unit = binary_unit(side.unit);
    if (!side.unit && is_slurm && side.is_size)
        side.unit = 0x1p20;
    return side;
}

static void side_set(struct side *side, size_t row, struct amount amount)
{
    side->values[row] = side->is_memory && amount.decimal_unit > 0
                            ? amount.value / amount.decimal_unit * binary_unit(amount.decimal_unit)
                            : amount.value;
    if (side->is_size && amount.has_unit && !amount.in_bytes && amount.value > 0 &&
        amount.value < BYTES_MIN)
        cli_fail("%s has %.15gm, which is thousandths of a byte; write mebibytes as Mi", side->name,
                 amount.value * 1000);
    side->has_unit[row] = amount.has_unit;
    side->has_bytes |= amount.in_bytes;
    if (!amount.has_unit && amount.value > 0) {
        side->bare_min = MIN(side->bare_min, amount.value);
        side->bare_max = MAX(side->bare_max, amount.value);
    }
}

/* Settles the unit of bare numbers, given what the other side says. */
static void side_settle(struct side *side, const struct side *other, const struct limit *limit)
{
    bool is_cpu = meaning_is(&limit->meaning, "cpu"), is_gpu = meaning_is(&limit->meaning, "gpu");
    bool has_sizes =
        side->has_bytes || other->has_bytes || other->unit > 1 ||
        (other->unit == 1 && meaning_is(&limit->meaning, "memory") && meaning_of(other->name).unit);
    if (side->unit)
        return;
    if (strcasecmp(side->name, "capacity") == 0 && !other->has_bytes)
        side->unit = other->unit ? other->unit : 1;
    else if (is_cpu && other->unit == 1e-3 && side->bare_max >= MILLICORES_MIN)
        side->unit = 1e-3;
    else if (limit->is_named && other->unit && !is_cpu && !is_gpu && !side->has_bytes &&
             side->bare_min < BYTES_MIN)
        side->unit = other->unit;
    else if (is_cpu || is_gpu || !has_sizes || side->bare_min >= BYTES_MIN)
        side->unit = 1;
    else
        cli_fail("%s has %.15g without a unit, beside sizes that have one; write it as %.15gGi or "
                 "the like, or put the unit in the name, as in %s_mib",
                 side->name, side->bare_min, side->bare_min, side->name);
}

/* Converts the side's values to that unit, and returns them. */
static double *side_finish(struct side *side, double unit)
{
    for (size_t row = 0; row < side->count; row++) {
        double from = side->has_unit[row] ? 1 : side->unit;
        if (from != unit)
            side->values[row] = digits_keep(side->values[row] * from / unit, 15);
    }
    free(side->has_unit);
    return side->values;
}

static const char *tres_name(const struct limit *limit, const char *column)
{
    return !meaning_of(column).is_tres             ? NULL
           : meaning_is(&limit->meaning, "memory") ? "mem"
                                                   : "gpu";
}

static struct side tasks_read(const struct place_job *job, const struct limit *limit)
{
    const struct form *form = &job->tasks;
    const char *name = place_limit_name(job, (size_t)(limit - job->limits)),
               *tres = tres_name(limit, name);
    struct side side =
        side_new(name, form->rows.row_count, form_has(form, TASK_JOB_ID), &limit->meaning);
    for (size_t task = 0; task < job->problem.task_count; task++) {
        size_t row = job->sources[task].row;
        struct amount amount = {.value = 1};
        if (limit->task_column != NO_COLUMN)
            amount = place_amount_read(form, limit->task_column, row, tres);
        if (isnan(amount.value) && limit == job->limits &&
            !place_cell_is_none(form, limit->task_column, row))
            form_fail(form, row, "column %s has no value", name);
        if (amount.per_node)
            amount.value *= place_job_width(job, row);
        if (amount.per_cpu && limit != job->limits)
            amount.value *= job->limits->wanted[row];
        amount.value = isnan(amount.value) ? 0 : amount.value;
        side_set(&side, row, amount);
    }
    return side;
}

/* The column of kubectl top that says which share of a node the amount beside it is, or NO_COLUMN.
 */
static size_t percent_column_find(const struct form *form, size_t column)
{
    const char *name = form->table->fields[column].name;
    bool is_top = strcmp(name, "CPU(cores)") == 0 || strcmp(name, "MEMORY(bytes)") == 0;
    return is_top && column + 1 < form->table->field_count &&
                   strchr(form->table->fields[column + 1].name, '%')
               ? column + 1
               : NO_COLUMN;
}

/* kubectl top rounds its percentages down, so the next one gives the least capacity possible. */
static double capacity_infer(const struct place_job *job, size_t percent_column, size_t row,
                             double used)
{
    const struct form *form = &job->nodes.form;
    double share = place_amount_read(form, percent_column, row, NULL).value;
    if (form->rows.columns[percent_column].type != COLUMN_TEXT)
        share /= 100;
    double capacity = digits_keep(used / (share + 0.01), 15);
    if (isnan(capacity))
        return 0;
    return job->former.count ? capacity : fmax(digits_keep(capacity - used, 12), 0);
}

static struct amount cpu_total_read(const struct form *form, size_t column, size_t row)
{
    struct cpu_states cpus;
    if (!place_cpu_states_read(form, column, row, &cpus))
        form_fail(form, row, "CPUS(A/I/O/T) is a sum over several nodes; give sinfo -N");
    return (struct amount){.value = cpus.total};
}

static struct side nodes_read(struct place_job *job, const struct limit *limit, size_t column)
{
    const struct form *form = &job->nodes.form;
    const char *name = form->headerless ? "capacity" : form->table->fields[column].name;
    const char *tres = tres_name(limit, name);
    struct side side = side_new(name, form->rows.row_count, job->nodes.is_slurm, &limit->meaning);
    size_t percent = percent_column_find(form, column);
    for (size_t row = 0; row < side.count; row++) {
        struct amount amount = strcasecmp(name, "CPUS(A/I/O/T)") == 0
                                   ? cpu_total_read(form, column, row)
                                   : place_amount_read(form, column, row, tres);
        if (percent != NO_COLUMN)
            amount.value = capacity_infer(job, percent, row, amount.value);
        if (place_cell_is_none(form, column, row))
            amount.value = 0;
        side_set(&side, row, amount);
    }
    if (percent != NO_COLUMN)
        buffer_printf(&job->rules_text, "; %s is the nodes' use, so their %s is inferred from %s",
                      name, job->former.count ? "capacity" : "room",
                      form->table->fields[percent].name);
    return side;
}

static struct side given_read(const struct limit *limit)
{
    struct side side =
        side_new(limit->given_name ? limit->given_name : "capacity", 1, false, &limit->meaning);
    struct amount amount;
    if (!place_amount_parse(span_of(limit->given_text), (struct decimal_marks){0}, &amount) ||
        !(amount.value >= 0 && amount.value <= AMOUNT_MAX))
        cli_usage("--capacity takes amounts from 0 to %g, not '%s'", AMOUNT_MAX, limit->given_text);
    side_set(&side, 0, amount);
    return side;
}

static void busy_read(struct place_job *job, struct limit *limit, const struct side *tasks,
                      const struct side *whole, double unit)
{
    struct side side = nodes_read(job, limit, limit->portion_column);
    if (!side.unit && !side.has_bytes && !whole->has_bytes)
        side.unit = whole->unit;
    side_settle(&side, tasks, limit);
    limit->busy = side_finish(&side, unit);
    bool is_free = meaning_of(side.name).portion == AMOUNT_PART_FREE;
    for (size_t row = 0; is_free && row < side.count; row++)
        limit->busy[row] = limit->offered[row] - limit->busy[row];
}

void place_limit_read(struct place_job *job, struct limit *limit)
{
    struct side tasks = tasks_read(job, limit), offers[2] = {{0}};
    if (limit->node_column != NO_COLUMN)
        offers[0] = nodes_read(job, limit, limit->node_column);
    if (limit->given_text)
        offers[1] = given_read(limit);
    const struct side as_written = tasks;
    side_settle(&tasks,
                offers[0].name   ? &offers[0]
                : offers[1].name ? &offers[1]
                                 : &as_written,
                limit);
    double unit = limit->by_device ? 1 : tasks.unit;
    for (struct side *offer = offers; offer < offers + 2; offer++)
        if (offer->name)
            side_settle(offer, &as_written, limit);
    limit->has_sizes = tasks.has_bytes;
    limit->wanted = side_finish(&tasks, unit);
    limit->offered = side_finish(&offers[0], unit);
    if (limit->portion_column != NO_COLUMN)
        busy_read(job, limit, &as_written, offers, unit);
    double *given = side_finish(&offers[1], unit);
    if (given)
        limit->otherwise = *given;
    free(given);
    if (as_written.has_bytes && limit->otherwise == 1 && !limit->given_text && !limit->offered)
        cli_fail("%s holds sizes, so the nodes need a --capacity such as 8Gi", tasks.name);
}
