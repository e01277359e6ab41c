/*
 * Two proofs. One tries every set of deaths, and places the tasks anew. The other finds, for each
 * node in use, N empty nodes that could take it whole: whichever N nodes die, enough of them live.
 */
#include "place/spare.h"

#include "place/budget.h"
#include "place/surrogate.h"

enum { DEATH_STEPS_MAX = 200000000 };

struct disaster {
    struct placement now;
    struct surrogate surrogate;
    uint32_t *nodes; /* those that are in use or kept */
    size_t node_count;
    bool *dead;
    struct orphan {
        double size;
        uint32_t task;
    } * orphans;
    struct budget budget;
};

static int orphan_compare(const void *left, const void *right)
{
    const struct orphan *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->task < b->task ? -1 : 1;
}

/* Places the dead nodes' tasks by first fit descending, and then puts them back. */
static bool orphans_fit(struct disaster *disaster, const struct placement *placement, size_t count)
{
    struct orphan *orphans = memory_copy(disaster->orphans, count * sizeof *orphans);
    qsort(orphans, count, sizeof *orphans, orphan_compare);
    size_t placed = 0;
    for (size_t i = 0; placed < count && i < disaster->node_count; disaster->budget.spent++) {
        uint32_t task = orphans[placed].task, node = disaster->nodes[i++];
        if (disaster->dead[node] || !placement_fits(&disaster->now, task, node))
            continue;
        placement_remove(&disaster->now, task);
        placement_add(&disaster->now, task, node);
        placed++;
        i = 0;
    }
    for (size_t i = 0; i < placed; i++) {
        uint32_t task = orphans[i].task;
        placement_remove(&disaster->now, task);
        placement_add_on(&disaster->now, task, placement->node_of[task],
                         placement_devices(placement, task));
    }
    free(orphans);
    disaster->budget.spent += 16 * (count + 1);
    return placed == count && !budget_is_spent(&disaster->budget);
}

/* Whether the tasks survive each choice of `deaths` further nodes, from the `first` on. */
static bool deaths_try(struct disaster *disaster, const struct placement *placement, size_t first,
                       size_t deaths, size_t orphan_count)
{
    if (deaths == 0)
        return orphans_fit(disaster, placement, orphan_count);
    bool survives = true;
    for (size_t i = first; survives && i + deaths <= disaster->node_count; i++) {
        uint32_t node = disaster->nodes[i];
        size_t count = orphan_count;
        for (uint32_t task = placement->first[node]; task != NONE; task = placement->next[task])
            disaster->orphans[count++] = (struct orphan){
                surrogate_size(&disaster->surrogate, problem_demand(placement->problem, task)),
                task};
        disaster->dead[node] = true;
        survives = deaths_try(disaster, placement, i + 1, deaths - 1, count);
        disaster->dead[node] = false;
    }
    return survives;
}

static bool survives_all(const struct placement *placement, size_t deaths, const bool *kept)
{
    const struct problem *problem = placement->problem;
    struct disaster disaster = {.surrogate = surrogate_make(problem),
                                .nodes = memory_new(problem->node_count, sizeof(uint32_t)),
                                .dead = memory_new(problem->node_count, sizeof(bool)),
                                .orphans = memory_new(problem->task_count, sizeof(struct orphan)),
                                .budget.limit = DEATH_STEPS_MAX};
    placement_start(&disaster.now, problem);
    placement_copy(&disaster.now, placement);
    for (uint32_t node = 0; node < problem->node_count; node++)
        if (kept[node] || !mix_is_empty(&placement->mixes[node]))
            disaster.nodes[disaster.node_count++] = node;
    bool survives = deaths_try(&disaster, placement, 0, MIN(deaths, disaster.node_count), 0);
    placement_free(&disaster.now);
    free(disaster.nodes);
    free(disaster.dead);
    free(disaster.orphans);
    return survives;
}

static bool node_is_free(const struct placement *placement, uint32_t node)
{
    return mix_is_empty(&placement->mixes[node]) && !problem_is_closed(placement->problem, node);
}

/* The cheapest, and then the first of `nodes`, that is not yet kept and could take the node whole.
 */
static uint32_t stand_in_find(const struct placement *placement, const uint32_t *nodes,
                              uint32_t node, const bool *kept)
{
    const struct problem *problem = placement->problem;
    uint32_t best = NONE;
    for (const uint32_t *other = nodes; other < nodes + problem->node_count; other++)
        if (!kept[*other] && node_is_free(placement, *other) &&
            (best == NONE || problem_price(problem, *other) < problem_price(problem, best)) &&
            placement_could_move(placement, node, *other))
            best = *other;
    return best;
}

/* The second proof. Returns the largest node for which it fails, or NONE. */
static uint32_t stand_ins_keep(const struct placement *placement, size_t deaths, bool *kept)
{
    const struct problem *problem = placement->problem;
    struct surrogate surrogate = surrogate_make(problem);
    uint32_t *nodes = surrogate_nodes_descending(&surrogate, problem), uncovered = NONE;
    uint32_t *stand_ins = memory_new(problem->node_count, sizeof *stand_ins);
    for (size_t i = 0, count = 0; i < problem->node_count && uncovered == NONE; i++) {
        size_t covers = mix_is_empty(&placement->mixes[nodes[i]]) ? deaths : 0;
        for (size_t j = 0; j < count && covers < deaths; j++)
            covers += placement_could_move(placement, nodes[i], stand_ins[j]);
        for (; covers < deaths && uncovered == NONE; covers++) {
            uint32_t found = stand_in_find(placement, nodes, nodes[i], kept);
            if (found == NONE)
                uncovered = nodes[i];
            else
                kept[stand_ins[count++] = found] = true;
        }
    }
    free(stand_ins);
    free(nodes);
    return uncovered;
}

uint32_t spare_check(const struct placement *placement, size_t deaths, bool *kept)
{
    size_t count = placement->problem->node_count;
    memset(kept, 0, count * sizeof *kept);
    if (survives_all(placement, deaths, kept))
        return NONE;
    uint32_t uncovered = stand_ins_keep(placement, deaths, kept);
    if (uncovered == NONE)
        return NONE;
    for (uint32_t node = 0; node < count; node++)
        kept[node] = node_is_free(placement, node);
    return survives_all(placement, deaths, kept) ? NONE : uncovered;
}
