/*
 * The search for a placement on a given number of nodes. A pass shuffles the nodes into small
 * parts. In each it empties a light node or two into the pool, lets the others trade with the pool,
 * and fills the emptied ones last. A task's price starts as its bulk and rises while it waits,
 * until it displaces whatever is in its way.
 */
#include "place/refill.h"

#include <math.h>

#include "base/hash.h"
#include "base/memory.h"
#include "place/ranking.h"

enum { OWN_MOST = 8, POOLED_MOST = 12 }; /* the tasks that take part in one trade */
enum { PART_NODES = 32, EMPTIED_MOST = 2, LIGHTEST_OF = 4 };
_Static_assert(OWN_MOST + POOLED_MOST <= KNAPSACK_ITEMS_MOST, "a trade is one knapsack");

#define LEAST_PRICE 1e-6
#define PRICE_RISE 0.001
#define PRICE_FALL 0.001
/* A trade for the same price is made too: that is how the search moves on. */
#define SAME_PRICE (1 - 1e-10)

struct task_list {
    uint32_t *tasks;
    size_t count, capacity;
};

/* An open node, and those of its tasks that may move. */
struct slot {
    uint32_t node;
    bool has_running;
    struct task_list list;
};

struct worth {
    double bulk, base_price, price;
};

struct refill {
    const struct problem *problem;
    const struct bulk *bulk;
    const uint32_t *nodes;
    struct placement placement;
    struct worth *worths; /* of each task */
    struct task_list pool;
    /* The open nodes come first, then the closed ones, and those that can take nothing never. */
    struct slot *slots;
    size_t open_count, slot_count;
    uint64_t random;
};

static void list_add(struct task_list *list, uint32_t task)
{
    if (list->count == list->capacity)
        list->tasks = memory_grow(list->tasks, &list->capacity, list->count + 1, sizeof(uint32_t));
    list->tasks[list->count++] = task;
}

static size_t random_index(struct refill *refill, size_t count)
{
    return (size_t)((random_next(&refill->random) >> 32) * count >> 32);
}

static uint32_t list_draw(struct refill *refill, struct task_list *list)
{
    size_t at = random_index(refill, list->count);
    uint32_t task = list->tasks[at];
    list->tasks[at] = list->tasks[--list->count];
    return task;
}

static void slots_swap(struct slot *a, struct slot *b)
{
    struct slot kept = *a;
    *a = *b;
    *b = kept;
}

struct refill *refill_new(const struct problem *problem, const struct bulk *bulk,
                          const uint32_t *nodes)
{
    struct refill *refill = memory_new(1, sizeof *refill);
    *refill = (struct refill){.problem = problem,
                              .bulk = bulk,
                              .nodes = nodes,
                              .worths = memory_new(problem->task_count, sizeof(struct worth)),
                              .slots = memory_new(problem->node_count, sizeof(struct slot))};
    placement_start(&refill->placement, problem);
    for (uint32_t task = 0; task < problem->task_count; task++) {
        const struct task *about = &problem->tasks[task];
        double size = bulk_of(bulk, problem_demand(problem, task)), price = size;
        if (about->type == STREAM_HD)
            price += 1;
        if (about->type == STREAM_PAL)
            price += about->streams * bulk->per_pal_stream;
        price = fmax(price, LEAST_PRICE);
        refill->worths[task] = (struct worth){size, price, price};
    }
    return refill;
}

void refill_free(struct refill *refill)
{
    for (size_t i = 0; i < refill->problem->node_count; i++)
        free(refill->slots[i].list.tasks);
    free(refill->slots);
    free(refill->pool.tasks);
    free(refill->worths);
    placement_free(&refill->placement);
    free(refill);
}

static void slot_empty(struct refill *refill, struct slot *slot)
{
    while (slot->list.count) {
        uint32_t task = slot->list.tasks[--slot->list.count];
        placement_remove(&refill->placement, task);
        list_add(&refill->pool, task);
    }
}

/* The nodes in the order in which they are kept open: with running tasks, used, large, full. */
static uint32_t *nodes_by_merit(const struct refill *refill, const bool *has_running)
{
    const struct problem *problem = refill->problem;
    int64_t *merits = memory_new(problem->node_count, sizeof *merits);
    for (size_t i = 0; i < problem->node_count; i++) {
        uint32_t node = refill->nodes[i];
        int64_t standing = has_running[node] + !mix_is_empty(&refill->placement.mixes[node]);
        double size = bulk_of(refill->bulk, problem_capacity(problem, node));
        double used = fmin(bulk_of(refill->bulk, placement_used(&refill->placement, node)), 1);
        merits[i] = standing << 42 | (int64_t)(size * 0x1p20) << 21 | (int64_t)(used * 0x1p20);
    }
    uint32_t *order = ranking_descending(merits, 1, problem->node_count);
    for (size_t i = 0; i < problem->node_count; i++)
        order[i] = refill->nodes[order[i]];
    free(merits);
    return order;
}

/* Returns the slot of each node. */
static uint32_t *slots_make(struct refill *refill, size_t node_count)
{
    const struct problem *problem = refill->problem;
    bool *has_running = memory_new(problem->node_count, sizeof *has_running);
    for (size_t task = 0; task < problem->task_count; task++)
        if (problem->tasks[task].running_on != NONE)
            has_running[problem->tasks[task].running_on] = true;
    uint32_t *order = nodes_by_merit(refill, has_running);
    uint32_t *slot_of = memory_new(problem->node_count, sizeof *slot_of);
    refill->slot_count = 0;
    refill->open_count = node_count;
    for (size_t i = 0; i < problem->node_count; i++) {
        uint32_t node = order[i];
        if (!placement_is_sound(&refill->placement, node)) {
            refill->open_count--;
            continue;
        }
        slot_of[node] = (uint32_t)refill->slot_count;
        struct slot *slot = &refill->slots[refill->slot_count++];
        slot->node = node;
        slot->has_running = has_running[node];
        slot->list.count = 0;
    }
    free(order);
    free(has_running);
    return slot_of;
}

void refill_aim(struct refill *refill, const struct placement *start, size_t node_count,
                bool take_unplaced, struct budget *budget)
{
    const struct problem *problem = refill->problem;
    placement_assign(&refill->placement, start->node_of);
    uint32_t *slot_of = slots_make(refill, node_count);
    refill->pool.count = 0;
    for (uint32_t task = 0; task < problem->task_count; task++) {
        uint32_t node = start->node_of[task];
        if (node == NONE && take_unplaced)
            list_add(&refill->pool, task);
        else if (node != NONE && problem->tasks[task].running_on == NONE)
            list_add(&refill->slots[slot_of[node]].list, task);
    }
    free(slot_of);
    for (size_t i = refill->open_count; i < refill->slot_count; i++)
        slot_empty(refill, &refill->slots[i]);
    budget->spent += 4 * problem->task_count + 16 * problem->node_count;
}

/* Moves some tasks, drawn at random, from the list to the knapsack. Returns their price. */
static double knapsack_load(struct refill *refill, struct knapsack *knapsack,
                            struct task_list *list, size_t most)
{
    double total = 0;
    for (; most > 0 && list->count > 0; most--) {
        uint32_t task = list_draw(refill, list);
        knapsack_add(knapsack, task, refill->worths[task].price, refill->worths[task].bulk);
        total += refill->worths[task].price;
    }
    return total;
}

/* Gives the chosen items to the slot, and the others to the pool. */
static void knapsack_unload(struct refill *refill, const struct knapsack *knapsack,
                            struct choice choice, struct slot *slot)
{
    for (size_t at = 0; at < knapsack->count; at++) {
        uint32_t task = knapsack->items[at].task;
        if (choice.items >> at & 1)
            placement_add(&refill->placement, task, slot->node);
        list_add(choice.items >> at & 1 ? &slot->list : &refill->pool, task);
    }
}

static struct choice slot_choose(struct refill *refill, const struct knapsack *knapsack,
                                 const struct slot *slot, double to_beat, struct budget *budget)
{
    return knapsack_choose(knapsack, &refill->placement, refill->bulk, slot->node, to_beat, budget);
}

static void slot_trade(struct refill *refill, struct slot *slot, struct budget *budget)
{
    struct knapsack knapsack;
    knapsack.count = 0;
    struct choice own = {knapsack_load(refill, &knapsack, &slot->list, OWN_MOST), 0};
    knapsack_load(refill, &knapsack, &refill->pool, POOLED_MOST);
    for (size_t at = 0; at < knapsack.count; at++)
        if (refill->placement.node_of[knapsack.items[at].task] != NONE) {
            own.items |= 1U << at;
            placement_remove(&refill->placement, knapsack.items[at].task);
        }
    struct choice choice = slot_choose(refill, &knapsack, slot, own.price * SAME_PRICE, budget);
    knapsack_unload(refill, &knapsack, choice.items ? choice : own, slot);
}

/* A closed node, from a random one on, that could take the task. */
static struct slot *slot_closed_for(struct refill *refill, uint32_t task, struct budget *budget)
{
    size_t count = refill->slot_count - refill->open_count, start = random_index(refill, count);
    for (size_t i = 0; i < count; i++, budget->spent++) {
        struct slot *slot = &refill->slots[refill->open_count + (start + i) % count];
        if (placement_fits(&refill->placement, task, slot->node))
            return slot;
    }
    return NULL;
}

/* Fills an emptied node, or a closed one in its stead if that takes more. */
static void slot_fill(struct refill *refill, struct slot *slot, struct budget *budget)
{
    struct knapsack knapsack;
    knapsack.count = 0;
    knapsack_load(refill, &knapsack, &refill->pool, KNAPSACK_ITEMS_MOST);
    struct choice choice = slot_choose(refill, &knapsack, slot, 0, budget);
    struct slot *other = knapsack.count && !slot->has_running
                             ? slot_closed_for(refill, knapsack.items[0].task, budget)
                             : NULL;
    if (other && memcmp(problem_capacity(refill->problem, other->node),
                        problem_capacity(refill->problem, slot->node),
                        refill->problem->resource_count * sizeof(int64_t)) != 0) {
        struct choice rival = slot_choose(refill, &knapsack, other, choice.price, budget);
        if (rival.items) {
            slots_swap(slot, other);
            choice = rival;
        }
    }
    knapsack_unload(refill, &knapsack, choice, slot);
    /* A node may hold more tasks than one knapsack. */
    for (size_t held = 0; held < slot->list.count && slot->list.count > OWN_MOST;) {
        held = slot->list.count;
        slot_trade(refill, slot, budget);
    }
}

static double slot_free_bulk(const struct refill *refill, const struct slot *slot)
{
    return bulk_of(refill->bulk, problem_capacity(refill->problem, slot->node)) -
           bulk_of(refill->bulk, placement_used(&refill->placement, slot->node));
}

/* Empties the last few of these slots, after making them light ones. Returns how many others. */
static size_t slots_lighten(struct refill *refill, struct slot *slots, size_t kept)
{
    for (size_t emptied = 1 + random_index(refill, EMPTIED_MOST); emptied && kept; emptied--) {
        struct slot *last = &slots[--kept];
        for (int rival = 1; rival < LIGHTEST_OF; rival++) {
            struct slot *other = &slots[random_index(refill, kept + 1)];
            if (slot_free_bulk(refill, other) > slot_free_bulk(refill, last))
                slots_swap(other, last);
        }
        slot_empty(refill, last);
    }
    return kept;
}

static void slots_pass(struct refill *refill, struct slot *slots, size_t count,
                       struct budget *budget)
{
    size_t kept = slots_lighten(refill, slots, count);
    for (size_t i = 0; i < kept && refill->pool.count && !budget_is_spent(budget); i++)
        slot_trade(refill, &slots[i], budget);
    for (size_t i = kept; i < count; i++)
        slot_fill(refill, &slots[i], budget);
}

static void prices_adjust(struct refill *refill, struct budget *budget)
{
    for (size_t task = 0; task < refill->problem->task_count; task++) {
        struct worth *worth = &refill->worths[task];
        worth->price += PRICE_FALL * (worth->base_price - worth->price);
    }
    for (size_t i = 0; i < refill->pool.count; i++) {
        struct worth *worth = &refill->worths[refill->pool.tasks[i]];
        worth->price += PRICE_RISE * 2 * random_unit(&refill->random) * worth->price;
    }
    budget->spent += 1 + refill->problem->task_count / 2;
}

const uint32_t *refill_search(struct refill *refill, size_t passes, struct budget *budget)
{
    for (; passes > 0 && refill->pool.count && !budget_turn_is_over(budget); passes--) {
        size_t count = refill->open_count, parts = 1 + count / PART_NODES;
        for (size_t i = 1; i < count; i++)
            slots_swap(&refill->slots[i], &refill->slots[random_index(refill, i + 1)]);
        for (size_t part = 0; part < parts && refill->pool.count && !budget_is_spent(budget);
             part++) {
            size_t first = count * part / parts;
            slots_pass(refill, refill->slots + first, count * (part + 1) / parts - first, budget);
        }
        prices_adjust(refill, budget);
    }
    return refill->pool.count ? NULL : refill->placement.node_of;
}

const uint32_t *refill_state(const struct refill *refill)
{
    return refill->placement.node_of;
}
