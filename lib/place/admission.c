/*
 * Admits units by priority and then the smallest first. Bisection finds how many of them a greedy
 * placement holds, and local search then adds more, in strides that grow while it succeeds.
 */
#include "place/admission.h"

#include "place/greedy.h"
#include "place/units.h"

enum { GREEDY_STEPS_FOR_TASK = 64, PASSES_FOR_STRIDE = 8, PASSES_FOR_UNIT = 64, FAILURES_MAX = 32 };

struct admission {
    const struct problem *problem;
    const struct surrogate *surrogate;
    struct local_search *local;
    struct budget *budget;
    struct unit_list units;
    struct placement running, placement;
};

/* Drops the units with a task that fits on no node, whatever else is placed. */
static void hopeless_drop(struct admission *admission)
{
    struct unit_list *units = &admission->units;
    struct node_index *index = node_index_new(&admission->running, STRATEGY_CONCENTRATE);
    for (uint32_t node = 0; node < admission->problem->node_count; node++)
        node_index_consider(index, node);
    size_t kept = 0;
    for (size_t unit = 0, start = 0, end = 0; unit < units->count; unit++, start = end) {
        size_t at = start;
        end = units->starts[unit + 1];
        while (at < end && node_index_find(index, units->tasks[at]) != NONE)
            at++;
        if (at < end)
            continue;
        memmove(units->tasks + units->starts[kept], units->tasks + start,
                (end - start) * sizeof *units->tasks);
        units->starts[kept + 1] = units->starts[kept] + end - start;
        kept++;
    }
    units->count = kept;
    node_index_free(index);
}

/* Places the first units greedily, and keeps the result if they all fit. */
static bool prefix_place(struct admission *admission, size_t unit_count)
{
    const struct problem *problem = admission->problem;
    size_t count = admission->units.starts[unit_count];
    int64_t *sizes = memory_new(count, sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        sizes[i] = (int64_t)(AMOUNT_MAX *
                             surrogate_size(admission->surrogate,
                                            problem_demand(problem, admission->units.tasks[i])));
    uint32_t *order = amounts_descending(sizes, 1, count);
    for (size_t i = 0; i < count; i++)
        order[i] = admission->units.tasks[order[i]];
    struct placement trial;
    placement_start(&trial, problem);
    bool fits = greedy_place_these(&trial, order, count);
    if (fits)
        placement_copy(&admission->placement, &trial);
    placement_free(&trial);
    free(order);
    free(sizes);
    admission->budget->spent += GREEDY_STEPS_FOR_TASK * count + problem->node_count;
    return fits;
}

static size_t prefix_find(struct admission *admission)
{
    size_t low = 0, high = admission->units.count;
    while (low < high && !budget_is_spent(admission->budget)) {
        size_t middle = (low + high + 1) / 2;
        if (prefix_place(admission, middle))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static bool units_add(struct admission *admission, size_t first, size_t count)
{
    const struct unit_list *units = &admission->units;
    local_search_aim(admission->local, &admission->placement, admission->problem->node_count,
                     admission->budget);
    for (size_t i = units->starts[first]; i < units->starts[first + count]; i++)
        local_search_take(admission->local, units->tasks[i]);
    if (!local_search_run(admission->local, count > 1 ? PASSES_FOR_STRIDE : PASSES_FOR_UNIT,
                          admission->budget))
        return false;
    placement_copy(&admission->placement, local_search_state(admission->local));
    return true;
}

static void prefix_extend(struct admission *admission, size_t next)
{
    admission->budget->turn_end = UINT64_MAX;
    for (size_t stride = 1, failures = 0; next < admission->units.count &&
                                          failures < FAILURES_MAX &&
                                          !budget_is_spent(admission->budget);) {
        stride = MIN(stride, admission->units.count - next);
        if (units_add(admission, next, stride)) {
            next += stride;
            stride *= 2;
            failures = 0;
        } else if (stride > 1) {
            stride = MAX(stride / 4, 1);
        } else {
            next++;
            failures++;
        }
    }
}

/* Whether `a` places more tasks than `b`, at the highest priority at which they differ. */
static bool places_more(const struct placement *a, const struct placement *b)
{
    const struct problem *problem = a->problem;
    uint32_t last = 0;
    for (uint32_t task = 0; task < problem->task_count; task++)
        last = MAX(last, problem_rank(problem, task));
    int64_t *leads = memory_new((size_t)last + 1, sizeof *leads);
    for (uint32_t task = 0; task < problem->task_count; task++)
        leads[problem_rank(problem, task)] +=
            (a->node_of[task] != NONE) - (b->node_of[task] != NONE);
    uint32_t rank = 0;
    while (rank < last && !leads[rank])
        rank++;
    bool more = leads[rank] > 0;
    free(leads);
    return more;
}

void admission_search(struct placement *best, struct local_search *local,
                      const struct surrogate *surrogate, struct budget *budget)
{
    struct admission admission = {
        .problem = best->problem, .surrogate = surrogate, .local = local, .budget = budget};
    placement_start(&admission.running, best->problem);
    placement_start(&admission.placement, best->problem);
    if (best->problem->ranks) {
        placement_copy(best, &admission.running);
        greedy_place_by_rank(best, STRATEGY_CONCENTRATE, NULL);
    }
    admission.units = units_list(&admission.running, surrogate);
    hopeless_drop(&admission);
    prefix_extend(&admission, prefix_find(&admission));
    admission_complete(&admission.placement);
    if (places_more(&admission.placement, best))
        placement_copy(best, &admission.placement);
    units_free(&admission.units);
    placement_free(&admission.placement);
    placement_free(&admission.running);
}

void admission_complete(struct placement *placement)
{
    struct placement anew;
    placement_start(&anew, placement->problem);
    greedy_place_by_rank(&anew, STRATEGY_CONCENTRATE, placement);
    placement_copy(placement, &anew);
    placement_free(&anew);
}
