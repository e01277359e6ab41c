/*
 * Trades some nodes for cheaper ones of other kinds, and lets local search repack the tasks. Of
 * many random trades, it tries the one that leaves the most room for the scarcest resource. That
 * suits small tasks. It takes turns with annealing, which suits tasks of which a node holds few.
 */
#include "place/fleet_state.h"

#include <math.h>

#include "base/hash.h"

enum { TRADE_PARTS_MAX = 6, TRADES_DRAWN = 200, PASSES = 12, FAILURES_MAX = 100 };
/* The search ends after so many turns in a row that find nothing cheaper. */
enum { FRUITLESS_MAX = 6, FIRST_TURN_STEPS_FOR_TASK = 10000 };

/* By how much the capacity of a kind is misjudged at random, so that attempts differ. */
#define NOISE 0.25

struct trade {
    size_t count;
    struct trade_part {
        uint32_t kind;
        int64_t change;
    } parts[TRADE_PARTS_MAX];
    double strain;
};

static bool node_is_used(const struct fleet *fleet, uint32_t node)
{
    return !mix_is_empty(&fleet->current.mixes[node]);
}

/* `current` must hold only the running tasks. */
static void kinds_find(struct fleet *fleet)
{
    const struct problem *problem = fleet->problem;
    struct buffer key = {0};
    for (uint32_t node = 0; node < problem->node_count; node++) {
        fleet->kind_of[node] = NONE;
        if (node_is_used(fleet, node) || problem_is_closed(problem, node))
            continue;
        problem_node_key(problem, node, &key);
        buffer_put_double(&key, problem->prices[node]);
        struct node_kind *kind =
            kind_at(fleet, fleet->kind_of[node] = map_add(&fleet->kinds, buffer_span(&key)));
        if (kind->count++ == 0)
            kind->node = node;
    }
    buffer_free(&key);
}

/* Counts the nodes in use and sums their capacities, with a fresh trust in each kind. */
static void fleet_survey(struct fleet *fleet)
{
    const struct problem *problem = fleet->problem;
    double noise = NOISE * random_unit(&fleet->random);
    for (size_t kind = 0; kind < fleet->kinds.count; kind++) {
        kind_at(fleet, kind)->used = 0;
        kind_at(fleet, kind)->trust = 1 - noise * random_unit(&fleet->random);
    }
    for (size_t r = 0; r < problem->resource_count; r++)
        fleet->demand[r] = fleet->supply[r] = fleet->trusted[r] = 0;
    fleet->used_count = 0;
    for (uint32_t node = 0; node < problem->node_count; node++) {
        if (!node_is_used(fleet, node))
            continue;
        double trust = 1;
        if (fleet->kind_of[node] != NONE) {
            kind_at(fleet, fleet->kind_of[node])->used++;
            trust = kind_at(fleet, fleet->kind_of[node])->trust;
            fleet->used[fleet->used_count++] = node;
        }
        for (size_t r = 0; r < problem->resource_count; r++) {
            int64_t capacity = problem_capacity(problem, node)[r];
            fleet->demand[r] += (double)MIN(placement_used(&fleet->current, node)[r], capacity);
            fleet->supply[r] += (double)capacity;
            fleet->trusted[r] += trust * (double)capacity;
        }
    }
    fleet->budget->spent += problem->node_count;
}

/* Moves the tasks of each node to the cheapest empty node that holds them. */
static void nodes_downsize(struct fleet *fleet)
{
    const struct problem *problem = fleet->problem;
    fleet_survey(fleet);
    uint32_t *moved_to = memory_new(problem->node_count, sizeof *moved_to);
    uint32_t *next = memory_new(fleet->kinds.count, sizeof *next);
    for (uint32_t node = 0; node < problem->node_count; node++)
        moved_to[node] = node;
    for (const uint32_t *node = fleet->used; node < fleet->used + fleet->used_count; node++) {
        uint32_t best = fleet->kind_of[*node];
        for (uint32_t i = 0; i < fleet->kinds.count; i++) {
            const struct node_kind *kind = kind_at(fleet, i);
            if (kind->used < kind->count &&
                problem->prices[kind->node] < problem->prices[kind_at(fleet, best)->node] &&
                placement_could_move(&fleet->current, *node, kind->node))
                best = i;
        }
        if (best == fleet->kind_of[*node])
            continue;
        while (fleet->kind_of[next[best]] != best || node_is_used(fleet, next[best]))
            next[best]++;
        moved_to[*node] = next[best]++;
        kind_at(fleet, best)->used++;
    }
    placement_relocate(&fleet->current, moved_to);
    fleet->budget->spent += fleet->used_count * fleet->kinds.count + problem->task_count;
    free(next);
    free(moved_to);
}

static void trade_add(struct trade *trade, uint32_t kind, int64_t change)
{
    size_t at = 0;
    while (at < trade->count && trade->parts[at].kind != kind)
        at++;
    trade->count = MAX(trade->count, at + 1);
    trade->parts[at].kind = kind;
    trade->parts[at].change += change;
}

/* Closes up to three kinds and opens up to three, each by at most `stride` nodes. */
static struct trade trade_draw(struct fleet *fleet, uint64_t stride)
{
    uint64_t *random = &fleet->random;
    struct trade trade = {.strain = INFINITY};
    for (uint64_t n = 1 + random_below(random, TRADE_PARTS_MAX / 2); n > 0; n--)
        trade_add(&trade, fleet->kind_of[fleet->used[random_below(random, fleet->used_count)]],
                  -1 - (int64_t)random_below(random, stride));
    for (uint64_t n = random_below(random, 1 + TRADE_PARTS_MAX / 2); n > 0; n--)
        trade_add(&trade, (uint32_t)random_below(random, fleet->kinds.count),
                  1 + (int64_t)random_below(random, stride));
    return trade;
}

/* Sets the strain, which grows with the share in use of the scarcest resource, if the trade is
 * possible. */
static void trade_judge(const struct fleet *fleet, struct trade *trade, double saving_min)
{
    const struct problem *problem = fleet->problem;
    const struct trade_part *end = trade->parts + trade->count;
    double saving = 0, strain = 0;
    bool changes = false;
    for (const struct trade_part *part = trade->parts; part < end; part++) {
        const struct node_kind *kind = kind_at(fleet, part->kind);
        if (kind->used + part->change < 0 || kind->used + part->change > kind->count)
            return;
        saving -= (double)part->change * problem->prices[kind->node];
        changes |= part->change != 0;
    }
    if (!changes || saving < saving_min)
        return;
    for (size_t r = 0; r < problem->resource_count; r++) {
        double supply = fleet->supply[r], trusted = fleet->trusted[r];
        for (const struct trade_part *part = trade->parts; part < end; part++) {
            const struct node_kind *kind = kind_at(fleet, part->kind);
            double more = (double)part->change * (double)problem_capacity(problem, kind->node)[r];
            supply += more;
            trusted += more * kind->trust;
        }
        if (supply < fleet->demand[r] * (1 - BILL_ROUNDING))
            return;
        double share = fleet->demand[r] / fmax(trusted, 1);
        for (int squaring = 0; squaring < 4; squaring++)
            share *= share;
        strain += share;
    }
    trade->strain = strain;
}

static struct trade trade_choose(struct fleet *fleet, uint64_t stride, double saving_min)
{
    struct trade best = {.strain = INFINITY};
    for (uint64_t n = 1 + random_below(&fleet->random, TRADES_DRAWN); n > 0; n--) {
        struct trade trade = trade_draw(fleet, 1 + random_below(&fleet->random, stride));
        trade_judge(fleet, &trade, saving_min);
        if (trade.strain < best.strain)
            best = trade;
        fleet->budget->spent += 16;
    }
    return best;
}

/* Marks the nodes that are open after the trade. Of each kind, the fullest stay. */
static bool *trade_nodes(struct fleet *fleet, const struct trade *trade)
{
    const struct problem *problem = fleet->problem;
    for (size_t kind = 0; kind < fleet->kinds.count; kind++)
        kind_at(fleet, kind)->wanted = kind_at(fleet, kind)->used;
    for (size_t i = 0; i < trade->count; i++)
        kind_at(fleet, trade->parts[i].kind)->wanted += trade->parts[i].change;
    int64_t *fills = memory_new(fleet->used_count, sizeof *fills);
    for (size_t i = 0; i < fleet->used_count; i++)
        fills[i] =
            (int64_t)(0x1p20 * surrogate_size(fleet->surrogate,
                                              placement_used(&fleet->current, fleet->used[i])));
    uint32_t *order = amounts_descending(fills, 1, fleet->used_count);
    bool *open = memory_new(problem->node_count, sizeof *open);
    for (size_t i = 0; i < fleet->used_count; i++) {
        uint32_t node = fleet->used[order[i]];
        open[node] = kind_at(fleet, fleet->kind_of[node])->wanted-- > 0;
    }
    for (uint32_t node = 0; node < problem->node_count; node++)
        if (fleet->kind_of[node] == NONE)
            open[node] = node_is_used(fleet, node);
        else if (!node_is_used(fleet, node))
            open[node] = kind_at(fleet, fleet->kind_of[node])->wanted-- > 0;
    free(order);
    free(fills);
    return open;
}

static bool trade_try(struct fleet *fleet, struct local_search *local, uint64_t stride,
                      double saving_min)
{
    fleet_survey(fleet);
    struct trade trade = trade_choose(fleet, stride, saving_min);
    if (isinf(trade.strain))
        return false;
    bool *open = trade_nodes(fleet, &trade);
    local_search_aim_at(local, &fleet->current, open, fleet->budget);
    free(open);
    if (!local_search_run(local, PASSES, fleet->budget))
        return false;
    placement_copy(&fleet->current, local_search_state(local));
    nodes_downsize(fleet);
    return true;
}

/* Trades, in strides that grow while they succeed, until the turn ends or too many fail. */
static void trades_run(struct fleet *fleet, struct local_search *local)
{
    double stride = 2;
    for (size_t failures = 0;
         failures < FAILURES_MAX && fleet->used_count && !budget_turn_is_over(fleet->budget);) {
        /* A long stride asks for a large saving. */
        double saving_min =
            fleet->least * (BILL_ROUNDING + (stride - 2) / 16 / (double)fleet->used_count);
        bool found = trade_try(fleet, local, (uint64_t)stride, saving_min);
        stride =
            found ? fmin(stride * 1.5, 2 + (double)fleet->used_count / 4) : fmax(stride / 1.5, 2);
        failures = found ? 0 : failures + 1;
        if (found)
            fleet_record(fleet, placement_bill(&fleet->current));
    }
}

static void turns_take(struct fleet *fleet, struct local_search *local)
{
    struct budget *budget = fleet->budget;
    double bound = fleet_bound(fleet->best) * (1 + BILL_ROUNDING);
    uint64_t turn = FIRST_TURN_STEPS_FOR_TASK * fleet->problem->task_count;
    for (int fruitless = 0; fruitless < FRUITLESS_MAX && fleet->least > bound &&
                            fleet->used_count && !budget_is_spent(budget);
         turn += turn / 2) {
        double before = fleet->least;
        budget->turn_end = budget->spent + turn;
        trades_run(fleet, local);
        placement_copy(&fleet->current, fleet->best);
        fleet_survey(fleet);
        budget->turn_end = budget->spent + 2 * turn;
        fleet_anneal(fleet);
        placement_copy(&fleet->current, fleet->best);
        fleet_survey(fleet);
        fruitless = fleet->least < before ? 0 : fruitless + 1;
    }
}

void fleet_search(struct placement *best, struct local_search *local,
                  const struct surrogate *surrogate, struct budget *budget)
{
    const struct problem *problem = best->problem;
    struct fleet fleet = {.problem = problem,
                          .surrogate = surrogate,
                          .budget = budget,
                          .best = best,
                          .least = placement_bill(best),
                          .kinds.value_size = sizeof(struct node_kind),
                          .kind_of = memory_new(problem->node_count, sizeof(uint32_t)),
                          .used = memory_new(problem->node_count, sizeof(uint32_t))};
    placement_start(&fleet.current, problem);
    kinds_find(&fleet);
    placement_copy(&fleet.current, best);
    nodes_downsize(&fleet);
    fleet_record(&fleet, placement_bill(&fleet.current));
    turns_take(&fleet, local);
    placement_free(&fleet.current);
    map_free(&fleet.kinds);
    free(fleet.kind_of);
    free(fleet.used);
}
