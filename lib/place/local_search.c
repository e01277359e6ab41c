/*
 * Local search by ruin and recreate. A pass shuffles the nodes into small groups. In each it
 * empties a lightly loaded node or two into the pool, lets the others trade with the pool, and
 * refills the emptied ones last. A task's price starts as its surrogate size and rises while it is
 * in the pool, until the task displaces others.
 */
#include "place/local_search.h"

#include <math.h>

#include "base/hash.h"
#include "base/memory.h"

enum { OWN_MAX = 8, POOLED_MAX = 12 }; /* the tasks that take part in one trade */
enum { PART_NODES = 32, EMPTIED_MAX = 2, LIGHTEST_OF = 4 };
_Static_assert(OWN_MAX + POOLED_MAX <= KNAPSACK_ITEMS_MAX, "a trade is one knapsack");

#define PRICE_MIN 1e-6
#define PRICE_RISE 0.001
#define PRICE_FALL 0.001
/* Trades that keep the price equal are accepted too, so that the search can cross plateaus. */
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

struct task_price {
    double weight, base_price, price;
};

struct local_search {
    const struct problem *problem;
    const struct surrogate *surrogate;
    const uint32_t *nodes;
    struct placement placement;
    struct task_price *prices; /* of each task */
    struct task_list pool;
    /* Open nodes come first, and then closed ones. Nodes that can take nothing have no slot. */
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

static size_t random_index(struct local_search *search, size_t count)
{
    return (size_t)((random_next(&search->random) >> 32) * count >> 32);
}

static uint32_t list_draw(struct local_search *search, struct task_list *list)
{
    size_t at = random_index(search, list->count);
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

struct local_search *local_search_new(const struct problem *problem,
                                      const struct surrogate *surrogate, const uint32_t *nodes)
{
    struct local_search *search = memory_new(1, sizeof *search);
    *search =
        (struct local_search){.problem = problem,
                              .surrogate = surrogate,
                              .nodes = nodes,
                              .prices = memory_new(problem->task_count, sizeof(struct task_price)),
                              .slots = memory_new(problem->node_count, sizeof(struct slot))};
    placement_start(&search->placement, problem);
    for (uint32_t task = 0; task < problem->task_count; task++) {
        const struct place_task *about = &problem->tasks[task];
        double size = surrogate_size(surrogate, problem_demand(problem, task)), price = size;
        if (about->type == STREAM_HD)
            price += 1;
        if (about->type == STREAM_PAL)
            price += about->streams * surrogate->per_pal_stream;
        price = fmax(price, PRICE_MIN);
        search->prices[task] = (struct task_price){size, price, price};
    }
    return search;
}

void local_search_free(struct local_search *search)
{
    for (size_t i = 0; i < search->problem->node_count; i++)
        free(search->slots[i].list.tasks);
    free(search->slots);
    free(search->pool.tasks);
    free(search->prices);
    placement_free(&search->placement);
    free(search);
}

static void slot_empty(struct local_search *search, struct slot *slot)
{
    while (slot->list.count) {
        uint32_t task = slot->list.tasks[--slot->list.count];
        placement_remove(&search->placement, task);
        list_add(&search->pool, task);
    }
}

/* Orders nodes for keeping open: those with running tasks, then used, larger and fuller ones. */
static uint32_t *nodes_by_merit(const struct local_search *search, const bool *has_running)
{
    const struct problem *problem = search->problem;
    int64_t *merits = memory_new(problem->node_count, sizeof *merits);
    for (size_t i = 0; i < problem->node_count; i++) {
        uint32_t node = search->nodes[i];
        int64_t standing = has_running[node] + !mix_is_empty(&search->placement.mixes[node]);
        double size = surrogate_size(search->surrogate, problem_capacity(problem, node));
        double used =
            fmin(surrogate_size(search->surrogate, placement_used(&search->placement, node)), 1);
        merits[i] = standing << 42 | (int64_t)(size * 0x1p20) << 21 | (int64_t)(used * 0x1p20);
    }
    uint32_t *order = amounts_descending(merits, 1, problem->node_count);
    for (size_t i = 0; i < problem->node_count; i++)
        order[i] = search->nodes[order[i]];
    free(merits);
    return order;
}

static bool *running_nodes_mark(const struct problem *problem)
{
    bool *has_running = memory_new(problem->node_count, sizeof *has_running);
    for (size_t task = 0; task < problem->task_count; task++)
        if (problem->tasks[task].running_on != NONE)
            has_running[problem->tasks[task].running_on] = true;
    return has_running;
}

/* Makes the slots. The first `node_count` of the order are open, and the others' tasks are pooled.
 */
static void slots_make(struct local_search *search, const uint32_t *order, size_t node_count,
                       const bool *has_running, struct budget *budget)
{
    const struct problem *problem = search->problem;
    uint32_t *slot_of = memory_new(problem->node_count, sizeof *slot_of);
    search->slot_count = search->pool.count = 0;
    for (size_t i = 0; i < problem->node_count; i++) {
        uint32_t node = order[i];
        if (!placement_is_sound(&search->placement, node) || problem_is_closed(problem, node)) {
            node_count -= has_running[node];
            continue;
        }
        slot_of[node] = (uint32_t)search->slot_count;
        struct slot *slot = &search->slots[search->slot_count++];
        slot->node = node;
        slot->has_running = has_running[node];
        slot->list.count = 0;
    }
    search->open_count = MIN(node_count, search->slot_count);
    for (uint32_t task = 0; task < problem->task_count; task++) {
        uint32_t node = search->placement.node_of[task];
        if (node != NONE && problem->tasks[task].running_on == NONE)
            list_add(&search->slots[slot_of[node]].list, task);
    }
    free(slot_of);
    for (size_t i = search->open_count; i < search->slot_count; i++)
        slot_empty(search, &search->slots[i]);
    budget->spent += 4 * problem->task_count + 16 * problem->node_count;
}

void local_search_aim(struct local_search *search, const struct placement *start, size_t node_count,
                      struct budget *budget)
{
    placement_copy(&search->placement, start);
    bool *has_running = running_nodes_mark(search->problem);
    uint32_t *order = nodes_by_merit(search, has_running);
    slots_make(search, order, node_count, has_running, budget);
    free(order);
    free(has_running);
}

void local_search_aim_at(struct local_search *search, const struct placement *start,
                         const bool *open, struct budget *budget)
{
    size_t count = search->problem->node_count, open_count = 0, last = count;
    placement_copy(&search->placement, start);
    bool *has_running = running_nodes_mark(search->problem);
    uint32_t *order = memory_new(count, sizeof *order);
    for (uint32_t node = 0; node < count; node++)
        order[open[node] ? open_count++ : --last] = node;
    slots_make(search, order, open_count, has_running, budget);
    free(order);
    free(has_running);
}

void local_search_take(struct local_search *search, uint32_t task)
{
    list_add(&search->pool, task);
}

/* Moves some tasks, drawn at random, from the list to the knapsack. Returns their price. */
static double knapsack_load(struct local_search *search, struct knapsack *knapsack,
                            struct task_list *list, size_t most)
{
    double total = 0;
    for (; most > 0 && list->count > 0; most--) {
        uint32_t task = list_draw(search, list);
        knapsack_add(knapsack, task, search->prices[task].price, search->prices[task].weight);
        total += search->prices[task].price;
    }
    return total;
}

/*
 * Gives the chosen items to the slot, and the others to the pool. `devices` has those of each item,
 * or is NULL to choose them as the knapsack did.
 */
static void knapsack_unload(struct local_search *search, const struct knapsack *knapsack,
                            struct selection selection, struct slot *slot, const uint64_t *devices)
{
    for (size_t at = 0; at < knapsack->count; at++) {
        uint32_t task = knapsack->items[at].task;
        if (selection.items >> at & 1 && devices)
            placement_add_on(&search->placement, task, slot->node, devices[at]);
        else if (selection.items >> at & 1)
            placement_add(&search->placement, task, slot->node);
        list_add(selection.items >> at & 1 ? &slot->list : &search->pool, task);
    }
}

static struct selection slot_choose(struct local_search *search, const struct knapsack *knapsack,
                                    const struct slot *slot, double to_beat, struct budget *budget)
{
    return knapsack_choose(knapsack, &search->placement, search->surrogate, slot->node, to_beat,
                           budget);
}

static void slot_trade(struct local_search *search, struct slot *slot, struct budget *budget)
{
    struct knapsack knapsack;
    knapsack.count = 0;
    struct selection own = {knapsack_load(search, &knapsack, &slot->list, OWN_MAX), 0};
    knapsack_load(search, &knapsack, &search->pool, POOLED_MAX);
    uint64_t devices[KNAPSACK_ITEMS_MAX];
    for (size_t at = 0; at < knapsack.count; at++)
        if (search->placement.node_of[knapsack.items[at].task] != NONE) {
            own.items |= 1U << at;
            devices[at] = placement_devices(&search->placement, knapsack.items[at].task);
            placement_remove(&search->placement, knapsack.items[at].task);
        }
    struct selection selection =
        slot_choose(search, &knapsack, slot, own.price * SAME_PRICE, budget);
    knapsack_unload(search, &knapsack, selection.items ? selection : own, slot,
                    selection.items ? NULL : devices);
}

/* A closed node, from a random one on, that could take the task. */
static struct slot *slot_closed_for(struct local_search *search, uint32_t task,
                                    struct budget *budget)
{
    size_t count = search->slot_count - search->open_count, start = random_index(search, count);
    for (size_t i = 0; i < count; i++, budget->spent++) {
        struct slot *slot = &search->slots[search->open_count + (start + i) % count];
        if (placement_fits(&search->placement, task, slot->node))
            return slot;
    }
    return NULL;
}

/* Fills an emptied node, or opens a closed node instead if that would take more. */
static void slot_fill(struct local_search *search, struct slot *slot, struct budget *budget)
{
    struct knapsack knapsack;
    knapsack.count = 0;
    knapsack_load(search, &knapsack, &search->pool, KNAPSACK_ITEMS_MAX);
    struct selection selection = slot_choose(search, &knapsack, slot, 0, budget);
    struct slot *other = knapsack.count && !slot->has_running
                             ? slot_closed_for(search, knapsack.items[0].task, budget)
                             : NULL;
    if (other && !problem_nodes_are_alike(search->problem, other->node, slot->node) &&
        problem_price(search->problem, other->node) <= problem_price(search->problem, slot->node)) {
        struct selection rival = slot_choose(search, &knapsack, other, selection.price, budget);
        if (rival.items) {
            slots_swap(slot, other);
            selection = rival;
        }
    }
    knapsack_unload(search, &knapsack, selection, slot, NULL);
    /* A node may hold more tasks than one knapsack. */
    for (size_t held = 0; held < slot->list.count && slot->list.count > OWN_MAX;) {
        held = slot->list.count;
        slot_trade(search, slot, budget);
    }
}

static double slot_free_size(const struct local_search *search, const struct slot *slot)
{
    return surrogate_size(search->surrogate, problem_capacity(search->problem, slot->node)) -
           surrogate_size(search->surrogate, placement_used(&search->placement, slot->node));
}

/* Moves lightly loaded slots to the end and empties them. Returns the number of the others. */
static size_t slots_lighten(struct local_search *search, struct slot *slots, size_t kept)
{
    for (size_t emptied = 1 + random_index(search, EMPTIED_MAX); emptied && kept; emptied--) {
        struct slot *last = &slots[--kept];
        for (int rival = 1; rival < LIGHTEST_OF; rival++) {
            struct slot *other = &slots[random_index(search, kept + 1)];
            if (slot_free_size(search, other) > slot_free_size(search, last))
                slots_swap(other, last);
        }
        slot_empty(search, last);
    }
    return kept;
}

static void slots_pass(struct local_search *search, struct slot *slots, size_t count,
                       struct budget *budget)
{
    size_t kept = slots_lighten(search, slots, count);
    for (size_t i = 0; i < kept && search->pool.count && !budget_is_spent(budget); i++)
        slot_trade(search, &slots[i], budget);
    for (size_t i = kept; i < count; i++)
        slot_fill(search, &slots[i], budget);
}

static void prices_adjust(struct local_search *search, struct budget *budget)
{
    for (size_t task = 0; task < search->problem->task_count; task++) {
        struct task_price *entry = &search->prices[task];
        entry->price += PRICE_FALL * (entry->base_price - entry->price);
    }
    for (size_t i = 0; i < search->pool.count; i++) {
        struct task_price *entry = &search->prices[search->pool.tasks[i]];
        entry->price += PRICE_RISE * 2 * random_unit(&search->random) * entry->price;
    }
    budget->spent += 1 + search->problem->task_count / 2;
}

bool local_search_run(struct local_search *search, size_t passes, struct budget *budget)
{
    for (; passes > 0 && search->pool.count && !budget_turn_is_over(budget); passes--) {
        size_t count = search->open_count, parts = 1 + count / PART_NODES;
        for (size_t i = 1; i < count; i++)
            slots_swap(&search->slots[i], &search->slots[random_index(search, i + 1)]);
        for (size_t part = 0; part < parts && search->pool.count && !budget_is_spent(budget);
             part++) {
            size_t first = count * part / parts;
            slots_pass(search, search->slots + first, count * (part + 1) / parts - first, budget);
        }
        prices_adjust(search, budget);
    }
    return !search->pool.count;
}

const struct placement *local_search_state(const struct local_search *search)
{
    return &search->placement;
}
