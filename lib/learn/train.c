/* The course of training: what each round asks of the rows, and what follows from its answer. */
#include "learn/train.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/threads.h"
#include "points/stable_math.h"

enum { BOOSTED_LEAF_ROWS = 20, CATEGORY_SMOOTHING = 10, LEVEL_SUMS_MAX = 1 << 26 };

/* A Newton step on log odds is cut to this, before the rate, where the hessian is almost 0. */
static const double NEWTON_STEP_MAX = 8;
/* The hessian that a leaf needs, in rows of average weight. */
static const double LEAF_HESSIAN_MIN = 1e-3;

static bool is_cart(const struct training *training)
{
    return training->settings.iterations == 1;
}

static void block_prepare(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct training *training = context;
    struct train_block *block = training->blocks[index];
    block_bin(block, &training->dataset.loaders[block->loader].profile, &training->model,
              &training->binning);
}

static void blocks_prepare(struct training *training)
{
    size_t capacity = 0;
    for (size_t at = 0; at < training->dataset.loader_count; at++) {
        struct loader *loader = &training->dataset.loaders[at];
        training->blocks =
            memory_grow(training->blocks, &capacity, training->block_count + loader->block_count,
                        sizeof(struct train_block *));
        for (size_t i = 0; i < loader->block_count; i++)
            training->blocks[training->block_count++] = &loader->blocks[i];
    }
    threads_for(training->block_count, block_prepare, training);
}

/* Begins the model of the present fold. */
static void model_begin(struct training *training)
{
    model_truncate(&training->model, 0);
    grower_free(&training->grower);
    for (size_t k = 0; k < model_outputs(&training->model); k++)
        training->start[k] = training->origin;
    training->stage = STAGE_BASE;
    training->iteration = training->best_iteration = 0;
    training->sets_scores = training->is_fresh = true;
}

static void grower_configure(struct training *training, uint64_t row_count)
{
    const struct train_settings *settings = &training->settings;
    const struct model *model = &training->model;
    bool cart = is_cart(training),
         has_odds = model->link == MODEL_LOGISTIC || model->link == MODEL_SOFTMAX;
    /* Few rows could not be split at all if each leaf needed the usual number. */
    uint64_t usual_rows = cart ? 1 : MAX(1, MIN(BOOSTED_LEAF_ROWS, row_count / BOOSTED_LEAF_ROWS));
    training->grower = (struct grower){
        .rules = {.model = model,
                  .binning = &training->binning,
                  .width = cart ? model_outputs(model) : 1,
                  .rows_least = (int64_t)(settings->rows_least ? settings->rows_least : usual_rows),
                  .smoothing = cart ? 0 : CATEGORY_SMOOTHING},
        .depth_most = settings->depth,
        .step = ldexp(cart ? 1 : settings->rate, HESSIAN_BITS) / training->objective.scale,
        .gain_unit = ldexp(1, HESSIAN_BITS) / training->objective.scale / training->objective.scale,
        .value_most = has_odds ? NEWTON_STEP_MAX * settings->rate : INFINITY,
        .offset = cart ? model->base : NULL,
        .precision = 100 / training->objective.scale};
}

static int profile_take(struct training *training, struct error *error)
{
    const struct train_settings *settings = &training->settings;
    struct profile *profile = &training->report.profile;
    struct model *model = &training->model;
    if (profile->row_count == 0 || !(profile->weight_most > 0))
        return error_set(error, profile->row_count ? "every weight is 0"
                                                   : "there are no rows to train on");
    if (profile->row_count > UINT32_MAX)
        return error_set(error, "more than the limit of %" PRIu32 " rows", UINT32_MAX);
    if (classes_choose(model, &profile->target, settings->task, &training->dataset, error) < 0 ||
        features_choose(model, &training->binning, profile, &training->dataset, error) < 0)
        return -1;
    size_t classes = model->classes.count;
    model->link = !classes            ? MODEL_NUMBER
                  : is_cart(training) ? MODEL_SHARES
                  : classes == 2      ? MODEL_LOGISTIC
                                      : MODEL_SOFTMAX;
    model->base = memory_new(model_outputs(model), sizeof *model->base);
    training->start = memory_new(model_outputs(model), sizeof *training->start);
    training->history = memory_new(settings->iterations + 1, sizeof *training->history);
    training->tested = memory_new(settings->iterations + 2, sizeof *training->tested);
    training->objective = (struct objective){.model = model,
                                             .weight_most = profile->weight_most,
                                             .folds = settings->folds,
                                             .validates = settings->patience > 0};
    objective_scale(&training->objective,
                    classes ? 1 : 2 * (profile->target.most - profile->target.least),
                    profile->row_count);
    training->origin = classes ? 0 : profile->target.least;
    grower_configure(training, profile->row_count);
    blocks_prepare(training);
    model_begin(training);
    return 0;
}

static void tree_begin(struct training *training, size_t output)
{
    grower_start(&training->grower,
                 model_add_tree(&training->model, output, training->grower.rules.width));
}

/* The base score is the mean of the target, or what gives each class its share. */
static int base_take(struct training *training, struct error *error)
{
    struct model *model = &training->model;
    const struct bin_sum *sums = training->report.sums;
    if (sums->rows <= 0 || sums->hessian <= 0)
        return error_set(error, "too few different rows to hold some out");
    for (size_t k = 0; k < model_outputs(model); k++) {
        double mean = training->origin -
                      ldexp((double)sums[k].gradient / (double)sums[k].hessian, HESSIAN_BITS) /
                          training->objective.scale;
        double share = fmax(1e-12, fmin(mean, 1 - 1e-12));
        training->start[k] = model->base[k] = model->link == MODEL_LOGISTIC
                                                  ? stable_log(share / (1 - share))
                                              : model->link == MODEL_SOFTMAX ? stable_log(share)
                                                                             : mean;
    }
    double least = is_cart(training) || model->link == MODEL_NUMBER ? 0 : LEAF_HESSIAN_MIN;
    training->grower.rules.hessian_least =
        (int64_t)fmax(1, least * (double)sums->hessian / (double)sums->rows);
    training->stage = STAGE_GROW;
    training->sets_scores = training->is_fresh = true;
    tree_begin(training, 0);
    return 0;
}

static void curve_make(struct training *training)
{
    struct model *model = &training->model;
    model->curve_count = training->iteration + 1;
    model->curve = memory_new(model->curve_count, sizeof *model->curve);
    for (size_t i = 0; i < model->curve_count; i++) {
        const struct error_sums *of = training->history[i].of;
        model->curve[i] = (struct curve_point){
            error_mean(&of[ROW_TRAINS], &training->objective),
            error_mean(training->settings.patience ? &of[ROW_VALIDATES] : &training->tested[i],
                       &training->objective)};
    }
}

static void model_finish(struct training *training)
{
    struct model *model = &training->model;
    const struct error_sums *tested = &training->tested[training->settings.iterations + 1];
    model_truncate(model,
                   training->best_iteration * model_outputs(model) / training->grower.rules.width);
    if (is_cart(training))
        memset(model->base, 0, model_outputs(model) * sizeof *model->base);
    curve_make(training);
    if ((model->folds = training->settings.folds)) {
        model->cv_error = error_mean(tested, &training->objective);
        model->cv_score =
            1 - (model->classes.count
                     ? (double)tested->wrong_weight / (double)tested->weight
                     : model->cv_error / error_mean(training->tested, &training->objective));
    }
    training->stage = STAGE_DONE;
}

/* Records the errors after the iterations so far, and returns whether the model is to grow on. */
static bool errors_take(struct training *training)
{
    const struct train_settings *settings = &training->settings;
    struct iteration_errors *history = training->history;
    size_t now = training->iteration, *best = &training->best_iteration;
    memcpy(history[now].of, training->report.errors, sizeof history[now].of);
    error_sums_add(&training->tested[now], &history[now].of[ROW_TESTS]);
    const struct error_sums *validated = &history[now].of[ROW_VALIDATES];
    if (now <= 1 || !validated->weight ||
        validated->squared < history[*best].of[ROW_VALIDATES].squared)
        *best = now;
    if (now < settings->iterations && !(settings->patience && now - *best >= settings->patience))
        return true;
    error_sums_add(&training->tested[settings->iterations + 1], &history[*best].of[ROW_TESTS]);
    return false;
}

static void tree_end(struct training *training)
{
    const struct decision_tree *tree = training->grower.tree;
    size_t outputs = model_outputs(&training->model),
           next = (tree->first_output + tree->width) % outputs;
    training->adds_leaves = true;
    training->leaves_from = training->grower.first_unfollowed;
    training->is_fresh = next == 0;
    training->iteration += next == 0;
    /* The leaves of a single tree hold whole predictions, and not additions to the base. */
    if ((training->sets_scores = is_cart(training)))
        memset(training->start, 0, outputs * sizeof *training->start);
    if (training->iteration < training->settings.iterations)
        tree_begin(training, next);
}

static int level_take(struct training *training, bool was_fresh, struct error *error)
{
    struct grower *grower = &training->grower;
    if (was_fresh && !errors_take(training)) {
        if (training->objective.fold++ < training->settings.folds)
            model_begin(training);
        else
            model_finish(training);
        return 0;
    }
    grower_advance(grower, training->report.sums);
    if (grower->open_count * grower_node_sums(grower) > LEVEL_SUMS_MAX)
        return error_set(
            error,
            "the histograms at depth %zu would have more than the limit of %d bins; lower --depth",
            grower->depth, LEVEL_SUMS_MAX);
    if (grower->open_count == 0)
        tree_end(training);
    return 0;
}

static int training_advance(void *state, struct error *error)
{
    struct training *training = state;
    bool was_fresh = training->is_fresh;
    assert(training->stage != STAGE_DONE);
    training->sets_scores = training->adds_leaves = training->is_fresh = false;
    if (training->stage == STAGE_PROFILE)
        return profile_take(training, error);
    if (training->report.sum_count != training_sum_count(training))
        return error_set(error, "the leaves are not in the same round");
    return training->stage == STAGE_BASE ? base_take(training, error)
                                         : level_take(training, was_fresh, error);
}

static char *maker_make(const struct train_settings *settings, bool is_weighted)
{
    static const char *const tasks[] = {"auto", "regress", "classify"};
    struct buffer maker = {0};
    buffer_printf(&maker,
                  "tbon-train --trees %zu --depth %zu --folds %zu --early-stop %zu --min-rows %zu "
                  "--objective %s --rate ",
                  settings->iterations, settings->depth, settings->folds, settings->patience,
                  settings->rows_least, tasks[settings->task]);
    number_put_double(&maker, settings->rate);
    buffer_put_text(&maker, is_weighted ? " --weight" : "");
    return buffer_string(&maker);
}

static int training_report(void *state, struct error *error)
{
    struct training *training = state;
    if (training->stage == STAGE_PROFILE) {
        training->report.maker = maker_make(&training->settings, training->dataset.weight_name);
        return dataset_profile(&training->dataset, &training->report.profile, error);
    }
    if (training->stage == STAGE_DONE)
        model_encode(&training->model, &training->report.model);
    else
        training_sweep(training);
    return 0;
}

static int training_merge_head(void *state, const struct head *head, struct error *error)
{
    return train_report_merge_head(&((struct training *)state)->report, head, error);
}

static int training_merge_rows(void *state, const struct batch *batch, struct error *error)
{
    return train_report_merge_rows(&((struct training *)state)->report, batch, error);
}

static bool training_is_last(const void *state)
{
    return ((const struct training *)state)->report.model.length > 0;
}

static int training_write(void *state, bool with_report, struct writer *writer, struct error *error)
{
    return train_report_write(&((struct training *)state)->report, with_report, writer, error);
}

static void training_clear(void *state)
{
    train_report_clear(&((struct training *)state)->report);
}

const struct round_algorithm training_algorithm = {.result_name = "trees",
                                                   .report = training_report,
                                                   .merge_head = training_merge_head,
                                                   .merge_rows = training_merge_rows,
                                                   .is_last = training_is_last,
                                                   .advance = training_advance,
                                                   .write = training_write,
                                                   .clear = training_clear};

void training_free(struct training *training)
{
    for (unsigned i = 0; training->worker_sums && i < threads_count(); i++)
        free(training->worker_sums[i]);
    free(training->worker_sums);
    free(training->blocks);
    free(training->start);
    free(training->history);
    free(training->tested);
    grower_free(&training->grower);
    binning_free(&training->binning);
    model_free(&training->model);
    train_report_free(&training->report);
    dataset_free(&training->dataset);
}
