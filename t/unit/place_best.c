/* The search keeps every rule, and on small problems agrees with trying every placement. */
#include "place/best.h"
#include "place/greedy.h"
#include "place_model.h"

enum { SMALL_MODELS = 1500, SMALL_TASKS = 9, SMALL_NODES = 6, LARGE_MODELS = 300, STEPS = 200000 };

static size_t nodes_count(const struct model *model, const uint32_t *node_of)
{
    uint32_t used = 0;
    for (size_t task = 0; task < model->task_count; task++)
        used |= node_of[task] == NONE ? 0 : 1U << node_of[task];
    return (size_t)__builtin_popcount(used);
}

/* The fewest nodes with the tasks from `task` on placed too, if that is under `least`. */
static size_t optimum_find(const struct model *model, uint32_t *node_of, size_t task, size_t least)
{
    size_t count = nodes_count(model, node_of);
    if (count >= least || task == model->task_count)
        return MIN(count, least);
    if (node_of[task] != NONE)
        return optimum_find(model, node_of, task + 1, least);
    for (uint32_t node = 0; node < model->node_count; node++) {
        node_of[task] = node;
        if (model_judge(model, node_of, node).sound)
            least = optimum_find(model, node_of, task + 1, least);
    }
    node_of[task] = NONE;
    return least;
}

struct outcome {
    size_t nodes, bound, unplaced;
};

static struct outcome search_check(const struct model *model, bool partial, uint64_t seed)
{
    struct placement greedy, best;
    placement_start(&greedy, &model->problem);
    placement_start(&best, &model->problem);
    greedy_place(&greedy, STRATEGY_CONCENTRATE, partial);
    size_t bound = best_place(&best, partial, &(struct budget){.limit = STEPS});
    struct outcome outcome = {nodes_count(model, best.node_of), bound, best.unplaced_count};
    model_check_rules(model, best.node_of, seed);
    if (partial)
        model_check_services(model, best.node_of, seed);
    CHECK(bound <= outcome.nodes && best.unplaced_count <= greedy.unplaced_count, "seed %llu",
          (unsigned long long)seed);
    CHECK(best.unplaced_count < greedy.unplaced_count ||
              outcome.nodes <= nodes_count(model, greedy.node_of),
          "seed %llu", (unsigned long long)seed);
    placement_free(&greedy);
    placement_free(&best);
    return outcome;
}

int main(void)
{
    size_t feasible = 0, optimal = 0;
    for (uint64_t seed = 0; seed < SMALL_MODELS; seed++) {
        struct model model;
        model_draw(&model, seed, SMALL_TASKS, SMALL_NODES);
        uint32_t node_of[MODEL_TASKS] = {0};
        for (size_t task = 0; task < model.task_count; task++)
            node_of[task] = model.tasks[task].running_on;
        size_t optimum = optimum_find(&model, node_of, 0, SIZE_MAX);
        struct outcome outcome = search_check(&model, seed % 2, seed);
        CHECK(outcome.bound <= optimum, "seed %llu", (unsigned long long)seed);
        feasible += optimum != SIZE_MAX;
        optimal += !outcome.unplaced && outcome.nodes == optimum;
        problem_free(&model.problem);
    }
    CHECK(feasible > SMALL_MODELS / 2 && optimal == feasible, "%zu of %zu are optimal", optimal,
          feasible);
    for (uint64_t seed = 0; seed < LARGE_MODELS; seed++) {
        struct model model;
        model_draw(&model, seed, MODEL_TASKS, MODEL_NODES);
        search_check(&model, seed % 2, seed);
        problem_free(&model.problem);
    }
    return 0;
}
