/* One round's pass over the rows, on all threads. */
#include "base/threads.h"
#include "learn/train.h"

enum { BLOCKS_IN_A_SUM = (1 << SUM_ROW_BITS) / TRAIN_BLOCK_ROWS, SUMS_AT_ONCE = 4096 };

struct sweep_pass {
    struct training *training;
    size_t first_block, sum_count;
    struct iteration_errors *errors; /* for each worker */
};

/* In the round for base scores, the one histogram has a bin for each output. */
static void base_sums_add(const struct train_block *block, size_t outputs, struct gradient *sums)
{
    for (size_t k = 0; k < outputs; k++) {
        for (size_t row = 0; row < block->count; row++) {
            sums[k].first += block->gradients[k * block->count + row].first;
            sums[k].second_and_rows += block->gradients[k * block->count + row].second_and_rows;
        }
    }
}

static void histograms_add(struct train_block *block, const struct training *training,
                           struct gradient *sums)
{
    const struct grower *grower = &training->grower;
    const struct decision_tree *tree = grower->tree;
    if (grower->depth == 0)
        block_plant(block);
    else
        block_follow(block, tree, grower->first_unfollowed);
    struct histogram_job job = {.binning = &training->binning,
                                .feature_count = training->model.feature_count,
                                .nodes = grower->open,
                                .node_count = grower->open_count,
                                .node_stride = grower_node_sums(grower),
                                .scratch = sums + training->worker_sum_capacity};
    for (size_t k = 0; k < tree->width; k++) {
        job.output = tree->first_output + k;
        job.histograms = sums + k * training->binning.bin_count;
        block_histograms(block, &job);
    }
}

static void block_sweep(void *context, unsigned worker, size_t index)
{
    struct sweep_pass *pass = context;
    struct training *training = pass->training;
    const struct model *model = &training->model;
    struct train_block *block = training->blocks[pass->first_block + index];
    struct gradient **sums = &training->worker_sums[worker];
    if (!*sums)
        *sums = memory_new(training->worker_sum_capacity + TRAIN_BLOCK_ROWS, sizeof **sums);
    if (training->sets_scores)
        block_set_scores(block, training->start, model_outputs(model));
    if (training->adds_leaves) {
        const struct decision_tree *whole =
            &model->trees[model->tree_count - 1 - (training->grower.open_count > 0)];
        block_follow(block, whole, training->leaves_from);
        block_add_leaves(block, whole);
    }
    if (training->is_fresh)
        block_gradients(block, &training->objective, training->stage == STAGE_BASE,
                        pass->errors[worker].of);
    if (training->stage == STAGE_BASE)
        base_sums_add(block, model_outputs(model), *sums);
    else if (training->grower.open_count)
        histograms_add(block, training, *sums);
}

/* Moves some of the workers' sums to the report, and leaves them zero. */
static void sums_collect(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct sweep_pass *pass = context;
    size_t first = index * SUMS_AT_ONCE, end = MIN(first + SUMS_AT_ONCE, pass->sum_count);
    for (unsigned i = 0; i < threads_count(); i++) {
        struct gradient *sums = pass->training->worker_sums[i];
        for (size_t at = first; sums && at < end; at++) {
            bin_sum_add(&pass->training->report.sums[at], bin_sum_of(sums[at]), 1);
            sums[at] = (struct gradient){0};
        }
    }
}

static void worker_sums_reserve(struct training *training, size_t count)
{
    if (!training->worker_sums)
        training->worker_sums = memory_new(threads_count(), sizeof(struct gradient *));
    if (count <= training->worker_sum_capacity)
        return;
    training->worker_sum_capacity = count;
    for (unsigned i = 0; i < threads_count(); i++) {
        free(training->worker_sums[i]);
        training->worker_sums[i] = NULL;
    }
}

void training_sweep(struct training *training)
{
    struct sweep_pass pass = {.training = training,
                              .sum_count = training_sum_count(training),
                              .errors = memory_new(threads_count(), sizeof *pass.errors)};
    worker_sums_reserve(training, pass.sum_count);
    train_report_extend(&training->report, pass.sum_count);
    for (; pass.first_block < training->block_count; pass.first_block += BLOCKS_IN_A_SUM) {
        threads_for(MIN(training->block_count - pass.first_block, BLOCKS_IN_A_SUM), block_sweep,
                    &pass);
        threads_for((pass.sum_count + SUMS_AT_ONCE - 1) / SUMS_AT_ONCE, sums_collect, &pass);
    }
    for (unsigned i = 0; i < threads_count(); i++)
        for (size_t role = 0; role < ROW_ROLES; role++)
            error_sums_add(&training->report.errors[role], &pass.errors[i].of[role]);
    free(pass.errors);
}
