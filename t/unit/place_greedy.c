/* MBFD and balancing choose the nodes that a search of all nodes, for every task, does. */
#include "place/greedy.h"
#include "place/refusal.h"
#include "place_model.h"

enum { MODELS = 4000 };

/* Where the node's set comes among those that the task tries. */
static int set_rank(const struct verdict *node, enum stream_type type)
{
    if (node->count[STREAM_HD])
        return 0;
    return node->count[STREAM_PAL] ? type == STREAM_NIL : 2;
}

static uint32_t node_choose(const struct model *model, uint32_t *node_of, size_t task,
                            bool balancing)
{
    uint32_t best = NONE;
    int64_t least_over = 0, least_under = 1;
    for (uint32_t node = 0; node < model->node_count; node++) {
        struct verdict before = model_judge(model, node_of, node);
        node_of[task] = node;
        struct verdict after = model_judge(model, node_of, node);
        node_of[task] = NONE;
        int64_t capacity = model->capacities[node][0], over = before.predicted, under = capacity;
        if (!balancing) {
            over = 1000000 * set_rank(&before, model->tasks[task].type) + capacity * FACTOR_ONE -
                   after.predicted;
            under = 1;
        }
        if (after.sound && (best == NONE || over * least_under < least_over * under)) {
            best = node;
            least_over = over;
            least_under = under;
        }
    }
    return best;
}

static int64_t urgency(const struct model *model, size_t task, bool balancing)
{
    return model->demands[task][0] + (balancing && model->tasks[task].type == STREAM_HD ? 1000 : 0);
}

static void reference_place(const struct model *model, uint32_t *node_of, bool balancing)
{
    bool done[MODEL_TASKS];
    for (size_t task = 0; task < model->task_count; task++)
        done[task] = (node_of[task] = model->tasks[task].running_on) != NONE;
    for (;;) {
        size_t next = SIZE_MAX;
        for (size_t task = 0; task < model->task_count; task++)
            if (!done[task] && (next == SIZE_MAX ||
                                urgency(model, task, balancing) > urgency(model, next, balancing)))
                next = task;
        if (next == SIZE_MAX)
            return;
        node_of[next] = node_choose(model, node_of, next, balancing);
        done[next] = true;
    }
}

struct hearing {
    const struct model *model;
    uint32_t *node_of;
    size_t count;
};

static void refusal_check(void *context, uint32_t task, const struct task_refusal *refusal)
{
    struct hearing *hearing = context;
    bool fits = node_choose(hearing->model, hearing->node_of, task, false) != NONE;
    CHECK(fits == (refusal->cause == REFUSED_WITH_SERVICE), "task %u, cause %d", task,
          refusal->cause);
    hearing->count++;
}

/* Returns whether every task was placed. */
static bool model_try(const struct model *model, enum strategy strategy, uint64_t seed)
{
    uint32_t expected[MODEL_TASKS] = {0};
    reference_place(model, expected, strategy == STRATEGY_BALANCE);
    struct placement placement;
    placement_start(&placement, &model->problem);
    greedy_place(&placement, strategy, false);
    for (size_t task = 0; task < model->task_count; task++)
        CHECK(placement.node_of[task] == expected[task],
              "seed %llu, strategy %d, task %zu: %u, not %u", (unsigned long long)seed, strategy,
              task, placement.node_of[task], expected[task]);
    for (uint32_t node = 0; node < model->node_count; node++) {
        struct verdict verdict = model_judge(model, expected, node);
        wide_amount exact = (wide_amount)verdict.predicted * HUNDREDTH;
        CHECK(placement_is_sound(&placement, node) == verdict.sound &&
                  (!verdict.sound ||
                   placement_predicted(&placement, node) == (exact + FACTOR_ONE - 1) / FACTOR_ONE),
              "seed %llu, node %u", (unsigned long long)seed, node);
    }
    bool whole = placement.unplaced_count == 0;
    placement_free(&placement);

    placement_start(&placement, &model->problem);
    greedy_place(&placement, strategy, true);
    model_check_rules(model, placement.node_of, seed);
    model_check_services(model, placement.node_of, seed);
    CHECK(!whole || memcmp(placement.node_of, expected, model->task_count * sizeof *expected) == 0,
          "seed %llu", (unsigned long long)seed);
    memcpy(expected, placement.node_of, model->task_count * sizeof *expected);
    struct hearing hearing = {model, expected, 0};
    refusals_explain(&placement, refusal_check, &hearing);
    CHECK(hearing.count == placement.unplaced_count, "seed %llu", (unsigned long long)seed);
    placement_free(&placement);
    return whole;
}

int main(void)
{
    size_t whole = 0;
    for (uint64_t seed = 0; seed < MODELS; seed++) {
        struct model model;
        model_draw(&model, seed, MODEL_TASKS, MODEL_NODES);
        whole += model_try(&model, STRATEGY_CONCENTRATE, seed);
        model_try(&model, STRATEGY_BALANCE, seed);
        problem_free(&model.problem);
    }
    CHECK(whole > MODELS / 4 && whole < 3 * MODELS / 4, "%zu models were placed whole", whole);
    return 0;
}
