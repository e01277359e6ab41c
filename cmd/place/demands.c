/* States each task's demands and each node's capacities as whole numbers, and their devices. */
#include "cmd/place/job.h"

#include <math.h>

#include "cli/answer.h"

static double node_capacity(const struct place_job *job, uint32_t node, const struct limit *limit)
{
    uint32_t row = place_node_row(&job->nodes, node);
    double capacity =
        limit->offered && !isnan(limit->offered[row]) ? limit->offered[row] : limit->otherwise;
    if (isnan(capacity) && problem_is_closed(&job->problem, node))
        return 0;
    if (isnan(capacity))
        form_fail(&job->nodes.form, row, "column %s has no value",
                  job->nodes.form.table->fields[limit->node_column].name);
    if (capacity > AMOUNT_MAX)
        cli_fail("a capacity of %g is more than %g in the unit of the tasks", capacity, AMOUNT_MAX);
    return job->headroom > 0 && !limit->by_device ? digits_keep(capacity * (1 - job->headroom), 15)
                                                  : capacity;
}

/* Slurm states these for a whole job, and the others for each of its nodes. */
static bool is_job_total(const char *name)
{
    return word_is_among(span_of(name),
                         "cpus ncpus reqcpus alloccpus reqmem reqtres alloctres tres_alloc");
}

static struct device_need device_need_read(const struct place_job *job, const struct limit *limit,
                                           size_t row)
{
    const struct form *form = &job->tasks;
    double count = limit->wanted[row], share = 1;
    if (count > 0 && count < 1) {
        share = count;
        count = 1;
    } else if (limit->share_column != NO_COLUMN) {
        double milli = place_amount_read(form, limit->share_column, row, NULL).value;
        share = milli > 0 ? milli / 1000 : 1;
        count = count == 0 && milli > 0 ? 1 : count;
    }
    if (count != floor(count) || share > 1)
        form_fail(form, row, "a task takes whole devices or a share of one, not %.15g",
                  count * share);
    return (struct device_need){(uint32_t)fmin(count, DEVICES_MAX + 1),
                                count > 0 ? (int32_t)fmax(floor(share * DEVICE_WHOLE + 1e-6), 1)
                                          : 0};
}

double place_task_demand(const struct place_job *job, size_t task, size_t resource)
{
    const struct limit *limit = &job->limits[resource];
    size_t row = job->sources[task].row;
    if (limit->by_device && limit->wanted[row] <= DEVICES_MAX) {
        struct device_need need = job->problem.devices.needs[task];
        return (double)need.count * need.share / DEVICE_WHOLE;
    }
    if (form_has(&job->tasks, TASK_JOB_NODES) && is_job_total(place_limit_name(job, resource)))
        return limit->wanted[row] / place_job_width(job, row);
    return limit->wanted[row];
}

/* The devices that an earlier result gave a running task, if they still suit it; otherwise 0. */
static uint64_t running_devices_read(const struct place_job *job, size_t task)
{
    const struct device_rule *rule = &job->problem.devices;
    uint32_t node = job->problem.tasks[task].running_on;
    size_t row = job->sources[task].row;
    uint64_t devices = 0;
    for (struct span text = form_text(&job->tasks, TASK_DEVICES, row), item;
         node != NONE && item_take(&text, ", ", &item);) {
        struct amount device;
        if (!place_amount_parse(item, (struct decimal_marks){0}, &device) ||
            !(device.value >= 0 && device.value < rule->counts[node]))
            form_fail(&job->tasks, row, "its node has no device '%.*s'", (int)MIN(item.length, 80),
                      item.data);
        devices |= (uint64_t)1 << (int)device.value;
    }
    return (uint32_t)__builtin_popcountll(devices) == rule->needs[task].count ? devices : 0;
}

static void device_needs_read(struct place_job *job, const struct limit *limit)
{
    struct problem *problem = &job->problem;
    struct device_rule *rule = &problem->devices;
    *rule = (struct device_rule){memory_new(problem->task_count + 1, sizeof *rule->needs),
                                 memory_new(problem->task_count, sizeof *rule->running_on),
                                 memory_new(problem->node_count, sizeof *rule->counts), 0,
                                 (size_t)(limit - job->limits)};
    for (size_t task = 0; task < problem->task_count; task++)
        rule->needs[task] = device_need_read(job, limit, job->sources[task].row);
}

static void devices_read(struct place_job *job, const double *counts)
{
    struct problem *problem = &job->problem;
    struct device_rule *rule = &problem->devices;
    for (uint32_t node = 0; node < problem->node_count; node++) {
        if (counts[node] != floor(counts[node]) || counts[node] > DEVICES_MAX)
            cli_fail("a node has a whole number of devices, at most %d, and not %.15g", DEVICES_MAX,
                     counts[node]);
        rule->counts[node] = (uint8_t)counts[node];
        rule->most = MAX(rule->most, rule->counts[node]);
    }
    for (size_t task = 0; task < problem->task_count; task++)
        rule->running_on[task] = running_devices_read(job, task);
}

/* The largest capacity or running total of any node. Running tasks may exceed every capacity. */
static double resource_largest(const struct place_job *job, size_t resource,
                               const double *capacities)
{
    const struct problem *problem = &job->problem;
    double *held = memory_new(problem->node_count, sizeof *held), largest = 0;
    for (uint32_t node = 0; node < problem->node_count; node++)
        largest = MAX(largest, capacities[node]);
    for (size_t task = 0; task < problem->task_count; task++) {
        uint32_t node = problem->tasks[task].running_on;
        if (node != NONE)
            largest = fmax(largest, held[node] += place_task_demand(job, task, resource));
        if (largest > AMOUNT_MAX)
            form_fail(&job->tasks, job->sources[task].row,
                      "the tasks on its node add up to more than %g", AMOUNT_MAX);
    }
    free(held);
    return largest;
}

/* Takes from the capacities what the nodes' table shows in use, beyond what their tasks hold. */
static void others_subtract(struct place_job *job, size_t resource, double *capacities)
{
    const struct problem *problem = &job->problem;
    const struct limit *limit = &job->limits[resource];
    double *held = memory_new(problem->node_count, sizeof *held);
    size_t count = 0;
    for (size_t task = 0; task < problem->task_count; task++)
        if (problem->tasks[task].running_on != NONE)
            held[problem->tasks[task].running_on] += place_task_demand(job, task, resource);
    for (uint32_t node = 0; node < problem->node_count; node++) {
        uint32_t row = place_node_row(&job->nodes, node);
        if (problem_is_closed(problem, node))
            continue;
        double busy = limit->busy ? limit->busy[row]
                                  : place_node_busy_share(job, row, held[node] > 0) *
                                        capacities[node] / (1 - job->headroom);
        double others = digits_keep(busy, 12) - digits_keep(held[node], 12);
        if (limit->by_device)
            others = held[node] > 0 ? floor(others) : ceil(others);
        if (others > 0)
            capacities[node] = fmax(digits_keep(capacities[node] - others, 12), 0);
        count += others > 0;
    }
    if (count && !limit->busy)
        buffer_printf(&job->rules_text, "; nodes with other jobs%s: %zu",
                      job->nodes.cpu_states_column == NO_COLUMN
                          ? ", full unless sinfo's %C says what is idle"
                          : "",
                      count);
    free(held);
}

void place_amounts_read(struct place_job *job)
{
    struct problem *problem = &job->problem;
    size_t count = problem->resource_count;
    problem->demands = memory_new(problem->task_count * count, sizeof(int64_t));
    problem->capacities = memory_new(problem->node_count * count, sizeof(int64_t));
    double *capacities = memory_new(problem->node_count, sizeof *capacities);
    for (size_t r = 0; r < count; r++) {
        struct limit *limit = &job->limits[r];
        place_limit_read(job, limit);
        if (limit->by_device)
            device_needs_read(job, limit);
        for (uint32_t node = 0; node < problem->node_count; node++)
            capacities[node] = node_capacity(job, node, limit);
        if (limit->busy || (r == 0 && job->nodes.is_slurm))
            others_subtract(job, r, capacities);
        if (limit->by_device)
            devices_read(job, capacities);
        limit->scale = amount_scale(resource_largest(job, r, capacities));
        for (uint32_t node = 0; node < problem->node_count; node++)
            problem->capacities[node * count + r] = amount_of(capacities[node], limit->scale);
        for (size_t task = 0; task < problem->task_count; task++)
            problem->demands[task * count + r] =
                amount_of(place_task_demand(job, task, r), limit->scale);
    }
    free(capacities);
}
