/* One tree against plain CART: each node must have a best split of all that its rows allow. */
#include <math.h>

#include "base/hash.h"
#include "check.h"
#include "learn/cell.h"
#include "learn/train.h"
#include "table/builder.h"

enum { ROWS_MAX = 300, FEATURES = 4, CATEGORIES = 5, VALUES = 12, OUTPUTS_MAX = 4, ABSENT = -1 };

/* The last feature is categorical where the best subset of categories is known to be found. */
struct example {
    size_t count, classes;
    bool has_categories;
    int values[ROWS_MAX][FEATURES];
    double targets[ROWS_MAX], weights[ROWS_MAX];
    struct train_settings settings;
};

static const char *const category_names[CATEGORIES] = {"a", "b", "c", "d", "e"};

static bool is_categorical(const struct example *example, size_t feature)
{
    return example->has_categories && feature == FEATURES - 1;
}

static void example_draw(struct example *example, uint64_t *seed)
{
    *example = (struct example){.count = 10 + random_below(seed, ROWS_MAX - 10),
                                .classes = random_below(seed, 2) * (2 + random_below(seed, 3))};
    example->settings =
        (struct train_settings){.iterations = 1,
                                .depth = 1 + random_below(seed, 6),
                                .rows_least = 1 + random_below(seed, 2) * random_below(seed, 9),
                                .task = example->classes ? TASK_CLASSIFY : TASK_REGRESS};
    example->has_categories = example->classes <= 2 && example->settings.rows_least == 1;
    bool weighted = random_below(seed, 2), has_gaps = random_below(seed, 2);
    for (size_t row = 0; row < example->count; row++) {
        int *values = example->values[row];
        for (size_t j = 0; j < FEATURES; j++)
            values[j] =
                has_gaps && row && random_below(seed, 8) == 0
                    ? ABSENT
                    : (int)random_below(seed, is_categorical(example, j) ? CATEGORIES : VALUES);
        double signal =
            values[0] * values[1] / 9.0 + 3 * (values[3] % 2) + 4 * random_unit(seed) + 4;
        example->targets[row] =
            !example->classes ? signal * 1000 - 5000
                              : (double)((row < example->classes ? row : (size_t)(signal / 3)) %
                                         example->classes);
        example->weights[row] = weighted && row ? (double)(1 + random_below(seed, 8)) : 8;
    }
}

static struct builder *example_table(const struct example *example)
{
    struct field fields[] = {
        {"a", COLUMN_INT},   {"b", COLUMN_INT},
        {"c", COLUMN_INT},   {"d", example->has_categories ? COLUMN_TEXT : COLUMN_INT},
        {"y", COLUMN_FLOAT}, {"w", COLUMN_FLOAT}};
    struct builder *rows = builder_new(&(struct table){"", COUNT_OF(fields), fields});
    for (size_t row = 0; row < example->count; row++) {
        for (size_t j = 0; j < FEATURES; j++) {
            int value = example->values[row][j];
            if (value == ABSENT)
                builder_missing(rows, j);
            else if (is_categorical(example, j))
                builder_text(rows, j, span_of(category_names[value]));
            else
                builder_int(rows, j, value);
        }
        builder_float(rows, FEATURES, example->targets[row]);
        builder_float(rows, FEATURES + 1, example->weights[row]);
    }
    return rows;
}

/* Trains, and gives the model as it is after being stored. */
static struct model example_train(const struct example *example)
{
    struct training training = {.settings = example->settings,
                                .dataset = {.target_name = "y", .weight_name = "w"}};
    struct error error;
    CHECK(column_list_parse(&training.dataset.chosen, "-c", "a,b,c,d", &error) == 0, "%s",
          error.text);
    struct consumer consumer = dataset_consumer(&training.dataset);
    struct builder *rows = example_table(example);
    struct batch batch = builder_batch(rows);
    enum projection projections[FEATURES + 2] = {0};
    struct schema schema = {.head = &(struct head){"", 1, builder_table(rows)},
                            .origin = &(struct origin){.file = "rows"},
                            .projections = projections};
    CHECK(consumer.schema(consumer.context, &schema, &error) == 0 &&
              consumer.rows(consumer.context, 0, &batch, &error) == 0,
          "%s", error.text);
    for (;; training_algorithm.clear(&training)) {
        CHECK(training_algorithm.report(&training, &error) == 0, "%s", error.text);
        if (training_algorithm.is_last(&training))
            break;
        CHECK(training_algorithm.advance(&training, &error) == 0, "%s", error.text);
    }
    struct model model = {0};
    CHECK(train_report_model(&training.report, &model, &error) == 0, "%s", error.text);
    training_free(&training);
    builder_free(rows);
    return model;
}

static double wanted(const struct example *example, size_t row, size_t k)
{
    return example->classes ? example->targets[row] == (double)k : example->targets[row];
}

/* The weighted squared error about the means, which for classes is Gini's index times the weight.
 */
static double impurity(const struct example *example, const bool *in, double *means, size_t *count)
{
    double total = 0;
    for (size_t k = 0; k < MAX(example->classes, 1); k++) {
        double sum = 0, weight = 0;
        *count = 0;
        for (size_t row = 0; row < example->count; row++) {
            sum += in[row] * example->weights[row] * wanted(example, row, k);
            weight += in[row] * example->weights[row];
            *count += in[row];
        }
        means[k] = weight ? sum / weight : 0;
        for (size_t row = 0; row < example->count; row++)
            total += in[row] * example->weights[row] * pow(wanted(example, row, k) - means[k], 2);
    }
    return total;
}

/* Sends left the rows whose value v has bit v + 1 in the set. Infinite if a side is too small. */
static double split_impurity(const struct example *example, const bool *in, size_t feature,
                             unsigned set, bool sides[2][ROWS_MAX])
{
    for (size_t row = 0; row < example->count; row++) {
        sides[0][row] = in[row] && (set >> (example->values[row][feature] + 1) & 1);
        sides[1][row] = in[row] && !sides[0][row];
    }
    double means[OUTPUTS_MAX];
    size_t left, right;
    double total =
        impurity(example, sides[0], means, &left) + impurity(example, sides[1], means, &right);
    return MIN(left, right) < example->settings.rows_least ? INFINITY : total;
}

static double least_impurity(const struct example *example, const bool *in)
{
    double least = INFINITY;
    bool sides[2][ROWS_MAX];
    for (size_t j = 0; j < FEATURES; j++) {
        for (unsigned i = 0; i < (is_categorical(example, j) ? 1 << CATEGORIES : 2 * VALUES); i++) {
            unsigned set = is_categorical(example, j) ? i : ((4U << i / 2) - 2) | i % 2;
            least = fmin(least, split_impurity(example, in, j, set, sides));
        }
    }
    return least;
}

static unsigned node_set(const struct model *model, const struct decision *node)
{
    const struct feature *feature = &model->features[node->feature];
    unsigned set = decision_sends_left(node, 0);
    for (unsigned value = 0; value < (feature->is_categorical ? CATEGORIES : VALUES); value++)
        if (feature->is_categorical
                ? decision_sends_left(node, category_bin(feature, span_of(category_names[value])))
                : (float)value <= node->threshold)
            set |= 2U << value;
    return set;
}

static void node_check(const struct example *example, const struct model *model, size_t at,
                       const bool *in, size_t depth, uint64_t seed)
{
    const struct decision_tree *tree = model->trees;
    const struct decision *node = &tree->nodes[at];
    double means[OUTPUTS_MAX] = {0};
    size_t count;
    double before = impurity(example, in, means, &count), least = least_impurity(example, in),
           slack = 1e-9 * (1 + before);
    unsigned long long named = seed;
    CHECK(node->rows == count, "seed %llu: node %zu has %zu rows", named, at, count);
    for (size_t k = 0; k < tree->width; k++)
        CHECK(fabs(tree->values[at * tree->width + k] - means[k]) < 1e-7,
              "seed %llu: node %zu has the mean %g", named, at, means[k]);
    if (!node->left) {
        CHECK(depth == example->settings.depth || least > before - slack,
              "seed %llu: leaf %zu could be split", named, at);
        return;
    }
    bool sides[2][ROWS_MAX];
    double after = split_impurity(example, in, node->feature, node_set(model, node), sides);
    CHECK(depth < example->settings.depth && after < before && after <= least + slack,
          "seed %llu: node %zu leaves %g, not %g", named, at, after, least);
    for (size_t side = 0; side < 2; side++)
        node_check(example, model, node->left + side, sides[side], depth + 1, seed);
}

int main(int argc, char **argv)
{
    static struct example example;
    uint64_t count = argc > 1 ? strtoull(argv[1], NULL, 10) : 100;
    bool all[ROWS_MAX];
    memset(all, true, sizeof all);
    for (uint64_t seed = 0; seed < count; seed++) {
        example_draw(&example, &(uint64_t){seed});
        struct model model = example_train(&example);
        CHECK(model.tree_count == 1 && model.base[0] == 0, "seed %llu", (unsigned long long)seed);
        node_check(&example, &model, 0, all, 0, seed);
        model_free(&model);
    }
    return 0;
}
