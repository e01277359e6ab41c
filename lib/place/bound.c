/*
 * Lower bounds on the number of nodes: by volume, by dual feasible functions (which round sizes
 * so that no sound node holds more than one node's worth), and by the rules for streams.
 */
#include "place/bound.h"

#include <math.h>

#include "base/map.h"

enum { ROUNDINGS_MAX = 10 };

struct subject {
    const struct problem *problem;
    struct placement running;
    bool *counted; /* per task; false on a node that its running tasks overload */
};

/* Tasks with equal demands. */
struct size_run {
    int64_t size, count;
};

static size_t quotient_up(wide_amount total, wide_amount each)
{
    return total > 0 ? (size_t)((total + each - 1) / each) : 0;
}

/* Counts the nodes with running tasks, and then the largest others until `wanted` fits. */
static size_t nodes_for_volume(const struct subject *subject, size_t resource, wide_amount wanted)
{
    const struct problem *problem = subject->problem;
    size_t count = 0;
    for (uint32_t node = 0; node < problem->node_count; node++)
        if (!mix_is_empty(&subject->running.mixes[node])) {
            count++;
            if (placement_is_sound(&subject->running, node))
                wanted -= problem_capacity(problem, node)[resource];
        }
    uint32_t *order = amounts_descending(problem->capacities + resource, problem->resource_count,
                                         problem->node_count);
    for (size_t i = 0; i < problem->node_count && wanted > 0; i++)
        if (mix_is_empty(&subject->running.mixes[order[i]]) &&
            !problem_is_closed(problem, order[i])) {
            count++;
            wanted -= problem_capacity(problem, order[i])[resource];
        }
    free(order);
    return wanted > 0 ? problem->node_count + 1 : count;
}

static size_t bound_by_volume(const struct subject *subject, size_t resource)
{
    wide_amount wanted = 0;
    for (uint32_t task = 0; task < subject->problem->task_count; task++)
        if (subject->counted[task])
            wanted += problem_demand(subject->problem, task)[resource];
    return nodes_for_volume(subject, resource, wanted);
}

/* Fekete and Schepers: a size is rounded down to whole parts of which k fill a node. */
static size_t bound_by_rounding(const struct size_run *runs, size_t count, int64_t capacity,
                                int64_t k)
{
    wide_amount total = 0;
    int64_t parts = k + 1;
    for (size_t i = 0; i < count; i++) {
        while (parts * capacity > runs[i].size * (k + 1))
            parts--;
        bool exact = parts * capacity == runs[i].size * (k + 1);
        total += (wide_amount)runs[i].count * parts * (exact ? k : k + 1);
    }
    return quotient_up(total, (wide_amount)k * (k + 1));
}

/* Martello and Toth: ignore tasks under a threshold; one that leaves less room fills a node. */
static size_t bound_by_threshold(const struct size_run *runs, size_t count, int64_t capacity)
{
    wide_amount total = 0, most = 0;
    for (size_t i = 0; i < count; i++)
        total += (wide_amount)runs[i].size * runs[i].count;
    for (size_t large = 0, small = count; small-- > 0 && 2 * runs[small].size <= capacity;) {
        for (; runs[large].size > capacity - runs[small].size; large++)
            total += (wide_amount)(capacity - runs[large].size) * runs[large].count;
        most = MAX(most, total);
        total -= (wide_amount)runs[small].size * runs[small].count;
    }
    return quotient_up(most, capacity);
}

/* The better of the two bounds above, on the bins of that capacity. The sizes descend. */
static size_t bins_needed(const struct size_run *runs, size_t count, int64_t capacity)
{
    size_t bound = bound_by_threshold(runs, count, capacity);
    for (int64_t k = 1; k <= ROUNDINGS_MAX; k++) {
        size_t rounded = bound_by_rounding(runs, count, capacity, k);
        bound = MAX(bound, rounded);
    }
    return bound;
}

/* Packs the tasks' shares into devices, and then counts the nodes that have so many. */
static size_t bound_by_devices(const struct subject *subject)
{
    const struct problem *problem = subject->problem;
    const struct device_rule *devices = &problem->devices;
    if (!devices->needs || !devices->most)
        return 0;
    int64_t *shares = memory_new(problem->task_count, sizeof *shares);
    for (size_t task = 0; task < problem->task_count; task++)
        shares[task] = devices->needs[task].share;
    uint32_t *order = amounts_descending(shares, 1, problem->task_count);
    struct size_run *runs = memory_new(problem->task_count, sizeof *runs);
    size_t count = 0;
    for (const uint32_t *task = order; task < order + problem->task_count; task++) {
        if (count == 0 || runs[count - 1].size != shares[*task])
            runs[count++].size = shares[*task];
        runs[count - 1].count += subject->counted[*task] ? devices->needs[*task].count : 0;
    }
    wide_amount unit = problem_largest(problem, devices->resource) / (int64_t)devices->most;
    size_t needed = bins_needed(runs, count, DEVICE_WHOLE);
    free(runs);
    free(order);
    free(shares);
    return nodes_for_volume(subject, devices->resource, unit * (int64_t)needed);
}

/* Each new task of a group that is kept apart needs a node of its own. */
static size_t bound_by_groups(const struct subject *subject)
{
    const struct problem *problem = subject->problem;
    struct map sizes = {.value_size = sizeof(size_t)};
    size_t bound = 0;
    for (size_t task = 0; problem->apart && task < problem->task_count; task++)
        if (subject->counted[task] && problem->apart[task] != NONE &&
            problem->tasks[task].running_on == NONE) {
            size_t size = ++*(size_t *)map_get(&sizes, MAP_KEY(problem->apart[task]));
            bound = MAX(bound, size);
        }
    map_free(&sizes);
    return bound;
}

/* Packs the tasks as if every node were as large as the largest. */
static size_t bound_by_sizes(const struct subject *subject, size_t resource)
{
    const struct problem *problem = subject->problem;
    int64_t capacity = problem_largest(problem, resource);
    if (capacity == 0)
        return 0;
    uint32_t *order = problem_tasks_descending(problem, resource);
    struct size_run *runs = memory_new(problem->task_count, sizeof *runs);
    size_t count = 0;
    for (size_t i = 0; i < problem->task_count; i++) {
        int64_t size = MIN(problem_demand(problem, order[i])[resource], capacity);
        if (count == 0 || runs[count - 1].size != size)
            runs[count++].size = size;
        runs[count - 1].count += subject->counted[order[i]];
    }
    size_t bound = bins_needed(runs, count, capacity);
    free(order);
    free(runs);
    return bound;
}

/*
 * A Lagrangian bound on the nodes needed for this load, in units of the largest capacity, and these
 * pal streams. For any weight given to a stream, a node holds at most the weighted total that it
 * would hold at its best count of streams.
 */
static double nodes_for_streams(const struct correction *correction, double load, double streams)
{
    if (!correction->factors[STREAM_PAL])
        return load;
    double bound = streams / correction->last[STREAM_PAL];
    for (int step = -120; step <= 40; step++) {
        double worth = exp2(step / 8.0), most = 0;
        for (uint32_t count = 0; count <= correction->last[STREAM_PAL]; count++) {
            struct factor factor = correction_factor(correction, STREAM_PAL, count);
            most =
                fmax(most, (double)factor.denominator / (double)factor.numerator + worth * count);
        }
        bound = fmax(bound, (load + worth * streams) / most);
    }
    return bound;
}

/* An hd task shares its node with no other video, so each adds one node to the bound. */
static size_t bound_by_streams(const struct subject *subject)
{
    const struct problem *problem = subject->problem;
    size_t tasks[STREAM_TYPES] = {0};
    wide_amount loads[STREAM_TYPES] = {0};
    double streams = 0, capacity = fmax((double)problem_largest(problem, 0), 1);
    for (uint32_t task = 0; task < problem->task_count; task++) {
        const struct place_task *about = &problem->tasks[task];
        if (!subject->counted[task])
            continue;
        tasks[about->type]++;
        loads[about->type] += problem_demand(problem, task)[0];
        streams += about->type == STREAM_PAL ? about->streams : 0;
    }
    double pal = (double)loads[STREAM_PAL] / capacity;
    double rest = (double)(loads[STREAM_HD] + loads[STREAM_NIL]) / capacity;
    double load = pal + fmax(rest - (double)tasks[STREAM_HD], 0);
    double rounding_error = 1e-6;
    double others = ceil(nodes_for_streams(&problem->correction, load, streams) - rounding_error);
    bool needs_other = tasks[STREAM_PAL] || (tasks[STREAM_NIL] && !tasks[STREAM_HD]);
    return tasks[STREAM_HD] + (size_t)fmax(others, needs_other);
}

size_t bound_nodes(const struct placement *placement, bool of_all)
{
    const struct problem *problem = placement->problem;
    struct subject subject = {.problem = problem,
                              .counted = memory_new(problem->task_count, sizeof(bool))};
    placement_start(&subject.running, problem);
    for (uint32_t task = 0; task < problem->task_count; task++) {
        uint32_t node = problem->tasks[task].running_on;
        subject.counted[task] = node == NONE ? of_all || placement->node_of[task] != NONE
                                             : placement_is_sound(&subject.running, node);
    }
    size_t by_devices = bound_by_devices(&subject), by_groups = bound_by_groups(&subject);
    size_t bound = bound_by_streams(&subject);
    bound = MAX(bound, MAX(by_devices, by_groups));
    for (size_t resource = 0; resource < problem->resource_count; resource++) {
        size_t by_volume = bound_by_volume(&subject, resource);
        size_t by_sizes = bound_by_sizes(&subject, resource);
        bound = MAX(bound, MAX(by_volume, by_sizes));
    }
    placement_free(&subject.running);
    free(subject.counted);
    return bound;
}

size_t bound_nodes_moving(const struct placement *placement, bool of_all)
{
    struct placement running, view = *placement;
    struct problem freed = *placement->problem;
    placement_start(&running, placement->problem);
    freed.closed = NULL;
    freed.apart = NULL;
    freed.tasks = memory_copy(freed.tasks, freed.task_count * sizeof *freed.tasks);
    /* A node that is over its limits holds more than the bounds allow for, unless it is emptied. */
    bool has_overload = false;
    for (struct place_task *task = freed.tasks; task < freed.tasks + freed.task_count; task++) {
        has_overload |= task->running_on != NONE && !placement_is_sound(&running, task->running_on);
        task->running_on = NONE;
    }
    view.problem = &freed;
    size_t bound = has_overload ? 1 : bound_nodes(&view, of_all);
    placement_free(&running);
    free(freed.tasks);
    return bound;
}
