/* Every algorithm keeps every rule, as judged by a verifier that shares no code with them. */
#include <math.h>

#include "place/fleet.h"
#include "place/planner.h"
#include "place_model.h"

enum {
    GPUS_MAX = 3,
    LABELS = 3,
    MODELS = 500,
    SMALL_MODELS = 400,
    STEPS = 100000,
    SMALL_STEPS = 3000000
};

/* Which task is where, and on which devices. */
struct state {
    uint32_t node_of[MODEL_TASKS];
    uint64_t devices_of[MODEL_TASKS];
};

static void devices_draw(struct model *model, uint64_t *seed)
{
    struct problem *problem = &model->problem;
    size_t r = model->resource_count - 1;
    struct device_rule *rule = &problem->devices;
    *rule = (struct device_rule){memory_new(MODEL_TASKS, sizeof *rule->needs),
                                 memory_new(MODEL_TASKS, sizeof(uint64_t)),
                                 memory_new(MODEL_NODES, 1), 0, r};
    for (size_t node = 0; node < model->node_count; node++) {
        rule->counts[node] = (uint8_t)random_below(seed, GPUS_MAX + 1);
        rule->most = MAX(rule->most, rule->counts[node]);
        model->capacities[node][r] = 100 * (int64_t)rule->counts[node];
        problem->capacities[node * (r + 1) + r] = model->capacities[node][r] * HUNDREDTH;
    }
    for (size_t task = 0; task < model->task_count; task++) {
        uint32_t count =
            model->tasks[task].running_on == NONE ? (uint32_t)random_below(seed, 6) % 4 % 3 : 0;
        int32_t share =
            count == 1 ? 10 * (1 + (int32_t)random_below(seed, 10)) : 50 * (int32_t)count;
        rule->needs[task] = (struct device_need){count, share * (DEVICE_WHOLE / 100)};
        model->demands[task][r] = (int64_t)count * share;
        problem->demands[task * (r + 1) + r] = model->demands[task][r] * HUNDREDTH;
    }
}

static uint32_t *numbers_draw(size_t count, uint64_t below, uint64_t *seed)
{
    uint32_t *numbers = memory_new(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint32_t)random_below(seed, below);
    return numbers;
}

/* Each rule is present in about half of the models. */
static void rules_draw(struct model *model, uint64_t seed, bool with_devices)
{
    struct problem *problem = &model->problem;
    uint64_t rules = random_next(&seed);
    problem->lists_tasks = true;
    if (rules & 1) {
        problem->closed = memory_new(MODEL_NODES, sizeof(bool));
        for (size_t node = 0; node < model->node_count; node++)
            problem->closed[node] = random_below(&seed, 6) == 0;
    }
    if (rules & 2)
        problem->apart = numbers_draw(MODEL_TASKS, 1 + model->task_count / 2, &seed);
    if (rules & 4) {
        problem->labels = (struct label_rule){numbers_draw(MODEL_TASKS, LABELS, &seed),
                                              numbers_draw(MODEL_NODES, LABELS, &seed), LABELS,
                                              memory_new((size_t)LABELS * LABELS, sizeof(bool))};
        for (size_t i = 0; i < (size_t)LABELS * LABELS; i++)
            problem->labels.admits[i] = random_below(&seed, 4);
    }
    if (rules & 8 && !problem->service_count)
        problem->ranks = numbers_draw(MODEL_TASKS, 3, &seed);
    if (rules & 16) {
        problem->prices = memory_new(MODEL_NODES, sizeof(double));
        for (size_t node = 0; node < model->node_count; node++)
            problem->prices[node] =
                (double)(model->capacities[node][0] + 10 * (int64_t)random_below(&seed, 4));
    }
    if (rules & 32 && model->resource_count > 1 && with_devices)
        devices_draw(model, &seed);
}

/* Whether the task may have come to where the state has it. */
static bool arrival_is_valid(const struct model *model, const struct state *state, size_t task)
{
    const struct problem *problem = &model->problem;
    const struct device_rule *devices = &problem->devices;
    uint32_t node = state->node_of[task];
    int64_t shares[GPUS_MAX] = {0};
    bool valid = model_judge(model, state->node_of, node).sound &&
                 !(problem->closed && problem->closed[node]);
    if (problem->labels.admits)
        valid &= problem->labels.admits[problem->labels.task_classes[task] * LABELS +
                                        problem->labels.node_classes[node]];
    for (size_t other = 0; other < model->task_count; other++) {
        if (state->node_of[other] != node)
            continue;
        valid &= !problem->apart || other == task || problem->apart[other] != problem->apart[task];
        for (size_t d = 0; devices->needs && d < GPUS_MAX; d++)
            if (state->devices_of[other] >> d & 1)
                valid &= d < devices->counts[node] &&
                         (shares[d] += devices->needs[other].share) <= DEVICE_WHOLE;
    }
    return valid && (!devices->needs || (uint32_t)__builtin_popcountll(state->devices_of[task]) ==
                                            devices->needs[task].count);
}

static bool could_arrive(const struct model *model, struct state state, size_t task, uint32_t node)
{
    state.node_of[task] = node;
    for (uint64_t devices = 0; devices < (model->problem.devices.needs ? 1U << GPUS_MAX : 1);
         devices++) {
        state.devices_of[task] = devices;
        if (arrival_is_valid(model, &state, task))
            return true;
    }
    return false;
}

static struct state state_at_start(const struct model *model)
{
    struct state state = {{0}, {0}};
    for (size_t task = 0; task < model->task_count; task++)
        state.node_of[task] = model->tasks[task].running_on;
    return state;
}

/* Carries out the moves in their order, then starts the new tasks, and checks each step. */
static struct state outcome_replay(const struct model *model, const struct place_outcome *outcome,
                                   uint64_t seed)
{
    struct state state = state_at_start(model);
    for (size_t i = 0; i < outcome->moves.count + model->task_count; i++) {
        bool moves = i < outcome->moves.count;
        uint32_t task = moves ? outcome->moves.order[i] : (uint32_t)(i - outcome->moves.count);
        if (!moves && state.node_of[task] == outcome->placement.node_of[task])
            continue;
        CHECK(moves == (state.node_of[task] != NONE) && outcome->placement.node_of[task] != NONE,
              "seed %llu", (unsigned long long)seed);
        state.node_of[task] = outcome->placement.node_of[task];
        state.devices_of[task] = placement_devices(&outcome->placement, task);
        CHECK(arrival_is_valid(model, &state, task), "seed %llu, task %u", (unsigned long long)seed,
              task);
    }
    return state;
}

/* No task that is left out would fit, even in place of new tasks of lower priority. */
static void priorities_check(const struct model *model, const struct state *state, uint64_t seed)
{
    const uint32_t *ranks = model->problem.ranks;
    for (size_t task = 0; task < model->task_count && !model->problem.service_count; task++) {
        struct state higher = *state;
        for (size_t other = 0; ranks && other < model->task_count; other++)
            if (ranks[other] > ranks[task] && model->tasks[other].running_on == NONE)
                higher.node_of[other] = NONE;
        for (uint32_t node = 0; node < model->node_count && state->node_of[task] == NONE; node++)
            CHECK(!could_arrive(model, higher, task, node), "seed %llu, task %zu",
                  (unsigned long long)seed, task);
    }
}

static double state_bill(const struct model *model, const struct state *state, bool priced)
{
    double bill = 0;
    for (uint32_t node = 0; node < model->node_count; node++) {
        bool used = false;
        for (size_t task = 0; task < model->task_count; task++)
            used |= state->node_of[task] == node;
        bill += used * (priced && model->problem.prices ? model->problem.prices[node] : 1);
    }
    return bill;
}

static void large_check(uint64_t seed)
{
    struct model model;
    model_draw(&model, seed, MODEL_TASKS, MODEL_NODES);
    rules_draw(&model, seed, true);
    const struct place_options all[] = {
        {.partial = true},
        {.partial = true, .strategy = STRATEGY_BALANCE},
        {.partial = true, .searches = true},
        {.partial = true, .may_move = true, .consolidates = true, .max_moves = seed % 9},
    };
    for (const struct place_options *options = all; options < all + COUNT_OF(all); options++) {
        struct place_outcome outcome;
        planner_run(&outcome, &model.problem, options, &(struct budget){.limit = STEPS});
        struct state state = outcome_replay(&model, &outcome, seed);
        model_check_services(&model, state.node_of, seed);
        if (!options->may_move)
            priorities_check(&model, &state, seed);
        CHECK(outcome.moves.count <= options->max_moves &&
                  (double)planner_bound(&outcome, options) <= state_bill(&model, &state, false),
              "seed %llu", (unsigned long long)seed);
        planner_free(&outcome);
    }
    problem_free(&model.problem);
}

/* The lowest bill with every task placed on the nodes of the mask, or infinity. */
static double cheapest_find(const struct model *model, struct state state, uint32_t nodes)
{
    size_t task = 0;
    while (task < model->task_count && state.node_of[task] != NONE)
        task++;
    double least = task == model->task_count ? state_bill(model, &state, true) : INFINITY;
    for (uint32_t node = 0; node < model->node_count && task < model->task_count; node++) {
        state.node_of[task] = node;
        if (nodes >> node & 1 && arrival_is_valid(model, &state, task))
            least = fmin(least, cheapest_find(model, state, nodes));
    }
    return least;
}

/* Lowers bills[n] to the lowest bill that n moves, in any order, allow. */
static void moves_try(const struct model *model, struct state state, size_t made, double *bills)
{
    bills[made] = fmin(bills[made], cheapest_find(model, state, UINT32_MAX));
    for (size_t task = 0; task < model->task_count && made < 3; task++) {
        uint32_t home = model->tasks[task].running_on;
        for (uint32_t node = 0;
             node < model->node_count && home != NONE && state.node_of[task] == home; node++) {
            struct state next = state;
            next.node_of[task] = node;
            if (node != home && arrival_is_valid(model, &next, task))
                moves_try(model, next, made + 1, bills);
        }
    }
}

/* Returns whether the best answer has moves. */
static bool moves_check(struct model *model, bool consolidates, uint64_t seed)
{
    double bills[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    moves_try(model, state_at_start(model), 0, bills);
    size_t fewest = 0;
    for (size_t count = 1; count < COUNT_OF(bills); count++)
        if (bills[count] < bills[fewest] && (consolidates || isinf(bills[fewest])))
            fewest = count;
    if (isinf(bills[fewest]))
        return false;
    struct place_outcome outcome;
    planner_run(
        &outcome, &model->problem,
        &(struct place_options){.may_move = true, .consolidates = consolidates, .max_moves = 3},
        &(struct budget){.limit = SMALL_STEPS});
    struct state state = outcome_replay(model, &outcome, seed);
    CHECK(!outcome.placement.unplaced_count && outcome.moves.count == fewest &&
              (!consolidates || state_bill(model, &state, true) == bills[fewest]),
          "seed %llu: %zu moves for %zu", (unsigned long long)seed, outcome.moves.count, fewest);
    planner_free(&outcome);
    return fewest;
}

/* Returns whether it promised that any node may die. */
static bool spare_check_one(const struct model *model, uint64_t seed)
{
    struct place_outcome outcome;
    planner_run(&outcome, &model->problem, &(struct place_options){.deaths = 1},
                &(struct budget){.limit = STEPS});
    struct state state = outcome_replay(model, &outcome, seed);
    bool promised = outcome.unprotected == NONE && !outcome.placement.unplaced_count;
    uint32_t kept = 0;
    for (uint32_t node = 0; node < model->node_count; node++)
        kept |= (uint32_t)(outcome.spare[node] || !mix_is_empty(&outcome.placement.mixes[node]))
                << node;
    for (uint32_t dead = 0; dead < model->node_count && promised; dead++) {
        struct state after = state;
        for (size_t task = 0; task < model->task_count; task++)
            after.node_of[task] = state.node_of[task] == dead ? NONE : state.node_of[task];
        CHECK(isfinite(cheapest_find(model, after, kept & ~(1U << dead))), "seed %llu",
              (unsigned long long)seed);
    }
    planner_free(&outcome);
    return promised;
}

/* Returns by how much the bill is over the lowest possible. */
static double bill_check(const struct model *model, uint64_t seed)
{
    double least = cheapest_find(model, state_at_start(model), UINT32_MAX);
    if (isinf(least))
        return 0;
    struct place_outcome outcome;
    planner_run(&outcome, &model->problem, &(struct place_options){.searches = true},
                &(struct budget){.limit = 5 * (uint64_t)STEPS});
    struct state state = outcome_replay(model, &outcome, seed);
    CHECK(!outcome.placement.unplaced_count &&
              fleet_bound(&outcome.placement) <= least * (1 + 1e-9),
          "seed %llu", (unsigned long long)seed);
    planner_free(&outcome);
    return state_bill(model, &state, true) / least - 1;
}

int main(void)
{
    for (uint64_t seed = 0; seed < MODELS; seed++)
        large_check(seed);
    size_t moved = 0, promised = 0, dearer = 0;
    for (uint64_t seed = 0, random = 0; seed < SMALL_MODELS; seed++) {
        struct model model;
        model_draw(&model, seed, 7, 5);
        rules_draw(&model, seed, false);
        dearer += bill_check(&model, seed) > 0;
        promised += spare_check_one(&model, seed);
        for (size_t task = 1; task < model.task_count; task++)
            model.problem.tasks[task].running_on = model.tasks[task].running_on =
                (uint32_t)random_below(&random, model.node_count);
        moved += moves_check(&model, true, seed);
        moved += moves_check(&model, false, seed);
        problem_free(&model.problem);
    }
    CHECK(moved > SMALL_MODELS / 8 && promised > SMALL_MODELS / 8 && dearer == 0,
          "%zu moved, %zu promised, %zu dearer", moved, promised, dearer);
    return 0;
}
