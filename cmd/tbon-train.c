/* tbon-train: decision trees in one process, at a leaf of a looped tree, or as that tree's reducer.
 */
#include <math.h>

#include "cli/progress.h"
#include "cli/rounds.h"
#include "learn/train.h"
#include "points/simd.h"

/* clang-format off */
static const char help[] =
    "usage: tbon-train --target COL [OPTION...] [FILE...]\n"
    "       tbon-train [OPTION...] [FILE...]\n"
    "Train a decision tree, or gradient-boosted trees; without --target, merge a tree's rounds.\n\n"
    "  --target COL        the column to predict: a number or a class\n"
    "  -c COLS             the columns that are features (default: all but identifiers)\n"
    "  --exclude COLS      columns to leave out\n"
    "  --categorical COLS  features whose numbers are only names\n"
    "  --weight COL        the column that says how much a row counts for\n"
    "  --objective KIND    regress or classify (default: by the target's values)\n"
    "  --trees N           1 is a single tree; more are boosted (default 100)\n"
    "  --depth D           the most splits from a root to a leaf (default 6)\n"
    "  --rate R            the share of each boosted tree that is added (default 0.1)\n"
    "  --min-rows N        the fewest rows in a leaf (default 20, or fewer for small data)\n"
    "  --folds K           also report the error under K-fold cross-validation\n"
    "  --early-stop N      hold out a tenth of the rows, and stop after N trees that do not help\n"
    INPUT_HELP OUTPUT_HELP
    "  -j N                threads\n\n"
    "examples: tbon-train --target price --folds 5 -o model.rec houses.csv\n"
    "          tbon-spawn -w 'n[1-4]' --loop -r tbon-train -- tbon-train --target price houses.csv |\n"
    "              tbon-train -o model.rec\n";
/* clang-format on */

enum {
    OPTION_TARGET = OPTION_OWN,
    OPTION_EXCLUDE,
    OPTION_CATEGORICAL,
    OPTION_ROW_WEIGHT,
    OPTION_OBJECTIVE,
    OPTION_TREES,
    OPTION_DEPTH,
    OPTION_RATE,
    OPTION_MIN_ROWS,
    OPTION_FOLDS,
    OPTION_EARLY_STOP
};
enum { ITERATIONS_MAX = 100000, FOLDS_MAX = 1000 };

static void list_take(struct column_list *list, const char *option)
{
    struct error error;
    if (column_list_parse(list, option, optarg, &error) < 0)
        cli_die(&error);
}

static void option_take(struct training *training, int option)
{
    struct train_settings *settings = &training->settings;
    struct dataset *dataset = &training->dataset;
    switch (option) {
    case OPTION_TARGET:
        dataset->target_name = optarg;
        break;
    case 'c':
        list_take(&dataset->chosen, "-c");
        break;
    case OPTION_EXCLUDE:
        list_take(&dataset->excluded, "--exclude");
        break;
    case OPTION_CATEGORICAL:
        list_take(&dataset->categorical, "--categorical");
        break;
    case OPTION_ROW_WEIGHT:
        dataset->weight_name = optarg;
        break;
    case OPTION_OBJECTIVE:
        settings->task = TASK_REGRESS + cli_choice("--objective", optarg,
                                                   (const char *[]){"regress", "classify", NULL});
        break;
    case OPTION_TREES:
        settings->iterations = (size_t)cli_integer("--trees", optarg, 1, ITERATIONS_MAX);
        break;
    case OPTION_DEPTH:
        settings->depth = (size_t)cli_integer("--depth", optarg, 1, DECISION_DEPTH_MAX);
        break;
    case OPTION_RATE:
        settings->rate = cli_number("--rate", optarg, 1e-6, 1);
        break;
    case OPTION_MIN_ROWS:
        settings->rows_least = (size_t)cli_integer("--min-rows", optarg, 1, UINT32_MAX);
        break;
    case OPTION_FOLDS:
        settings->folds = (size_t)cli_integer("--folds", optarg, 2, FOLDS_MAX);
        break;
    default:
        settings->patience = (size_t)cli_integer("--early-stop", optarg, 1, ITERATIONS_MAX);
    }
}

static void options_read(struct training *training, struct tables *tables, int argc, char **argv)
{
    static const struct option options[] = {
        {"target", required_argument, NULL, OPTION_TARGET},
        {"columns", required_argument, NULL, 'c'},
        {"exclude", required_argument, NULL, OPTION_EXCLUDE},
        {"categorical", required_argument, NULL, OPTION_CATEGORICAL},
        {"weight", required_argument, NULL, OPTION_ROW_WEIGHT},
        {"objective", required_argument, NULL, OPTION_OBJECTIVE},
        {"trees", required_argument, NULL, OPTION_TREES},
        {"depth", required_argument, NULL, OPTION_DEPTH},
        {"rate", required_argument, NULL, OPTION_RATE},
        {"min-rows", required_argument, NULL, OPTION_MIN_ROWS},
        {"folds", required_argument, NULL, OPTION_FOLDS},
        {"early-stop", required_argument, NULL, OPTION_EARLY_STOP},
        INPUT_OPTIONS,
        OUTPUT_OPTIONS,
        {0}};
    bool trains = false;
    for (int option;
         (option = cli_option(argc, argv, "c:" INPUT_LETTERS OUTPUT_LETTERS, options)) != -1;) {
        if (!tables_option(tables, option)) {
            option_take(training, option);
            trains = true;
        }
    }
    if (trains && !training->dataset.target_name)
        cli_usage("--target COL says what to predict");
    if (training->settings.patience && training->settings.iterations == 1)
        cli_usage("--early-stop needs more than one tree");
    if (tables->output_path && !tables->format_name && tables_format(tables, -1) != FORMAT_RECORDS)
        cli_usage("a model is records, and %s would hold only its importances; name it model.rec",
                  tables->output_path);
    training->dataset.keeps_hashes = training->settings.folds || training->settings.patience;
}

static void progress_tell(const void *state)
{
    const struct training *training = state;
    const struct train_settings *settings = &training->settings;
    size_t tree = MIN(training->iteration + 1, settings->iterations);
    if (training->objective.fold < settings->folds)
        progress_show("fold %zu of %zu, tree %zu of %zu", training->objective.fold + 1,
                      settings->folds, tree, settings->iterations);
    else
        progress_show("tree %zu of %zu", tree, settings->iterations);
}

static void classes_tell(const struct model *model)
{
    enum { SHOWN_MAX = 10 };
    struct buffer names = {0};
    for (size_t i = 0; i < MIN(model->classes.count, SHOWN_MAX); i++)
        buffer_printf(&names, "%s%.30s", i ? ", " : "", map_key(&model->classes, i).data);
    cli_warn("%s has %zu classes: %s%s", model->target, model->classes.count, buffer_string(&names),
             model->classes.count > SHOWN_MAX ? ", ..." : "");
    buffer_free(&names);
}

/* A column that was made from the target gives a model that looks perfect, and is useless. */
static void leak_tell(const struct model *model)
{
    static const double almost_all = 0.99;
    if (model->feature_count < 2 ||
        model->curve[model->curve_count - 1].training > (1 - almost_all) * model->curve->training)
        return;
    double *shares = memory_new(model->feature_count, sizeof *shares);
    int64_t *splits = memory_new(model->feature_count, sizeof *splits);
    model_importances(model, shares, splits);
    for (size_t i = 0; i < model->feature_count; i++)
        if (shares[i] >= almost_all)
            cli_warn("column '%s' alone gives %s; if it is known only afterwards, --exclude it",
                     model->features[i].name, model->target);
    free(shares);
    free(splits);
}

/* Says what was inferred, and what was measured. */
static void model_tell(const struct training *training)
{
    const struct model *model = &training->model;
    const struct column_list *left_out = &training->binning.left_out;
    for (size_t i = 0; i < left_out->count; i++)
        cli_warn("column '%s' only identifies rows, and is no feature unless -c names it",
                 left_out->names[i]);
    if (training->settings.task == TASK_AUTO && model->classes.count)
        classes_tell(model);
    leak_tell(model);
    if (training->best_iteration < training->settings.iterations)
        cli_warn("the held-out error was least after %zu trees", training->best_iteration);
    if (model->folds && model->classes.count)
        cli_warn("cross-validated accuracy %.4f, error %.4f, in %zu folds", model->cv_score,
                 1 - model->cv_score, model->folds);
    else if (model->folds)
        cli_warn("cross-validated R squared %.4f, RMSE %.6g, in %zu folds", model->cv_score,
                 sqrt(model->cv_error), model->folds);
}

int main(int argc, char **argv)
{
    cli_start("tbon-train", help);
    struct tables tables = {0};
    struct training training = {.settings = {.iterations = 100, .depth = 6, .rate = 0.1}};
    options_read(&training, &tables, argc, argv);
    struct error error;
    if (simd_choose_from_environment(&error) < 0)
        cli_die(&error);
    char *const *paths = argv + optind;
    size_t path_count = (size_t)(argc - optind);
    struct rounds rounds = {
        .algorithm = &training_algorithm, .state = &training, .progress = progress_tell};
    if (training.dataset.target_name) {
        rounds_check_usage(&tables, path_count);
        struct consumer consumer = dataset_consumer(&training.dataset);
        tables_read_aside(&tables, paths, path_count, &consumer);
        if (rounds_run(&rounds, &tables))
            model_tell(&training);
    } else {
        rounds_run_reducer(&rounds, &tables, paths, path_count);
    }
    training_free(&training);
    return tables_finish(&tables, STATUS_COMPLETE);
}
