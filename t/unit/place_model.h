/* Random placement problems in hundredths, and the rules written out plainly to judge them by. */
#pragma once

#include "base/hash.h"
#include "base/memory.h"
#include "check.h"
#include "place/placement.h"

enum { MODEL_TASKS = 60, MODEL_NODES = 24, MODEL_RESOURCES = 3, MODEL_ROWS = 4 };

/* Units in a hundredth. Every interpolated factor is a whole number of FACTOR_ONE. */
#define HUNDREDTH 1000000000000
#define FACTOR_ONE 600

struct model {
    size_t task_count, node_count, resource_count;
    struct place_task tasks[MODEL_TASKS];
    int64_t demands[MODEL_TASKS][MODEL_RESOURCES], capacities[MODEL_NODES][MODEL_RESOURCES];
    struct model_table {
        size_t count;
        int64_t streams[MODEL_ROWS], hundredths[MODEL_ROWS];
    } tables[STREAM_NIL];
    struct problem problem; /* the same, for the code under test */
};

/* A node with its tasks. */
struct verdict {
    size_t count[STREAM_TYPES];
    bool sound;
    int64_t predicted; /* in hundredths / FACTOR_ONE */
};

/* 0 beyond the table. */
static inline int64_t model_factor(const struct model_table *table, int64_t streams)
{
    if (table->count == 0 || streams <= 1)
        return FACTOR_ONE;
    int64_t from = 1, low = 100;
    for (size_t i = 0; i < table->count; i++) {
        int64_t to = table->streams[i], high = table->hundredths[i];
        if (streams <= to)
            return 6 * low + 6 * (high - low) * (streams - from) / (to - from);
        from = to;
        low = high;
    }
    return 0;
}

static inline struct verdict model_judge(const struct model *model, const uint32_t *node_of,
                                         uint32_t node)
{
    struct verdict verdict = {0};
    int64_t used[MODEL_RESOURCES] = {0}, streams = 0, factor = FACTOR_ONE;
    for (size_t task = 0; task < model->task_count; task++) {
        if (node_of[task] != node)
            continue;
        verdict.count[model->tasks[task].type]++;
        streams += model->tasks[task].streams;
        for (size_t r = 0; r < model->resource_count; r++)
            used[r] += model->demands[task][r];
    }
    size_t hd = verdict.count[STREAM_HD], pal = verdict.count[STREAM_PAL];
    if (hd + pal)
        factor = model_factor(&model->tables[hd ? STREAM_HD : STREAM_PAL], streams);
    verdict.predicted = used[0] * factor;
    verdict.sound = factor && (hd == 0 || hd + pal == 1) &&
                    verdict.predicted <= model->capacities[node][0] * FACTOR_ONE;
    for (size_t r = 1; r < model->resource_count; r++)
        verdict.sound &= used[r] <= model->capacities[node][r];
    return verdict;
}

static inline void model_tables_draw(struct model *model, uint64_t *seed)
{
    struct correction_row rows[STREAM_NIL * MODEL_ROWS];
    size_t count = 0;
    for (enum stream_type type = STREAM_PAL; type < STREAM_NIL; type++) {
        struct model_table *table = &model->tables[type];
        table->count = random_below(seed, 3) ? 1 + random_below(seed, MODEL_ROWS) : 0;
        int64_t streams = 1, hundredths = 100;
        for (size_t i = 0; i < table->count; i++) {
            table->streams[i] = streams += 1 + (int64_t)random_below(seed, 3);
            table->hundredths[i] = hundredths += 5 * (int64_t)random_below(seed, 5);
            rows[count++] =
                (struct correction_row){type, (uint32_t)streams, (double)hundredths / 100};
        }
    }
    struct error error;
    CHECK(correction_build(&model->problem.correction, rows, count, false, &error) == 0, "%s",
          error.text);
}

static inline void model_state(struct model *model, size_t service_count)
{
    size_t count = model->resource_count;
    struct problem *problem = &model->problem;
    *problem = (struct problem){.task_count = model->task_count,
                                .node_count = model->node_count,
                                .service_count = service_count,
                                .resource_count = count,
                                .tasks = memory_copy(model->tasks, sizeof model->tasks),
                                .demands = memory_new(MODEL_TASKS, sizeof *model->demands),
                                .capacities = memory_new(MODEL_NODES, sizeof *model->capacities),
                                .correction = problem->correction};
    for (size_t r = 0; r < count; r++) {
        for (size_t task = 0; task < model->task_count; task++)
            problem->demands[task * count + r] = model->demands[task][r] * HUNDREDTH;
        for (size_t node = 0; node < model->node_count; node++)
            problem->capacities[node * count + r] = model->capacities[node][r] * HUNDREDTH;
    }
}

/* Each feature is present in about half of the models, and a quarter have none. */
static inline void model_draw(struct model *model, uint64_t seed, size_t tasks_most,
                              size_t nodes_most)
{
    *model = (struct model){.task_count = 1 + random_below(&seed, tasks_most),
                            .node_count = 1 + random_below(&seed, nodes_most)};
    uint64_t features = random_below(&seed, 4) ? random_next(&seed) : 0;
    bool typed = features & 1, unequal = features & 2, some_run = features & 4;
    size_t service_count = features & 8 ? 1 + model->task_count / 3 : 0;
    model->resource_count = features & 16 ? 2 + random_below(&seed, 2) : 1;
    if (features & 32)
        model_tables_draw(model, &seed);
    /* Coarse sizes make ties, and nodes that are exactly full. */
    uint64_t grain = random_below(&seed, 2) ? 5 : 1, largest = 30 + random_below(&seed, 50);
    for (size_t r = 0; r < model->resource_count; r++) {
        for (size_t node = 0; node < model->node_count; node++)
            model->capacities[node][r] = unequal ? 50 + 25 * (int64_t)random_below(&seed, 5) : 100;
        for (size_t task = 0; task < model->task_count; task++)
            model->demands[task][r] = (int64_t)(grain * random_below(&seed, largest / grain));
    }
    static const enum stream_type types[] = {STREAM_PAL, STREAM_PAL, STREAM_PAL,
                                             STREAM_NIL, STREAM_NIL, STREAM_HD};
    for (struct place_task *task = model->tasks; task < model->tasks + model->task_count; task++) {
        *task = (struct place_task){types[typed ? random_below(&seed, COUNT_OF(types)) : 0], 1,
                                    NONE, NONE};
        if (task->type == STREAM_NIL || random_below(&seed, 4) == 0)
            task->streams = task->type == STREAM_NIL ? 0 : (uint32_t)random_below(&seed, 4);
        if (service_count && random_below(&seed, 4))
            task->service = (uint32_t)random_below(&seed, service_count);
        if (some_run && random_below(&seed, 5) == 0)
            task->running_on = (uint32_t)random_below(&seed, model->node_count);
    }
    model_state(model, service_count);
}

/* Running tasks stay, and no task was added to a node that breaks a rule. */
static inline void model_check_rules(const struct model *model, const uint32_t *node_of,
                                     uint64_t seed)
{
    for (size_t task = 0; task < model->task_count; task++) {
        uint32_t node = node_of[task], running_on = model->tasks[task].running_on;
        CHECK(running_on == NONE ? node == NONE || model_judge(model, node_of, node).sound
                                 : node == running_on,
              "seed %llu, task %zu", (unsigned long long)seed, task);
    }
}

static inline void model_check_services(const struct model *model, const uint32_t *node_of,
                                        uint64_t seed)
{
    for (size_t a = 0; a < model->task_count; a++)
        for (size_t b = 0; b < model->task_count && node_of[a] == NONE; b++)
            CHECK(model->tasks[a].service == NONE ||
                      model->tasks[a].service != model->tasks[b].service ||
                      model->tasks[b].running_on != NONE || node_of[b] == NONE,
                  "seed %llu, tasks %zu and %zu", (unsigned long long)seed, a, b);
}
