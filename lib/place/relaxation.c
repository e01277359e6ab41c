/*
 * Column generation, by the revised simplex method with a dense inverse. After the counts have
 * changed, dual steps make the last basis feasible again.
 */
#include "place/relaxation.h"

#include <math.h>

#include "base/hash.h"
#include "base/memory.h"

enum { NEW_PATTERNS_MAX = 64, COLUMNS_FOR_SIZE = 24, CELLS_FOR_STEP = 24, LANES = 4 };

#define FIRST_MARKUP 0.001
#define MARKUP_GROWTH 4
#define GAIN_MIN 1e-7
#define PIVOT_MIN 1e-6
#define AMOUNT_MIN (-1e-7)
#define NODES_TOLERANCE 1e-4
/* Costs and counts are raised at random by less than this, so that ties cannot cause cycles. */
#define PERTURBATION 1e-7

struct column {
    double cost;
    struct pattern pattern;
};

struct relaxation {
    const struct item_set *items;
    struct pattern_table *table;
    struct budget *budget;
    size_t rows;
    struct column *columns; /* the known patterns; the first have one task each */
    size_t column_count, column_capacity;
    uint32_t *usable; /* the columns that the remaining items can form */
    size_t usable_count, usable_capacity;
    struct column basis[SIZES_MAX];
    double amounts[SIZES_MAX], prices[SIZES_MAX], raises[SIZES_MAX];
    double *inverse;
    double markup; /* see singles_charge */
    uint64_t random;
};

static void column_use(struct relaxation *relaxation, size_t column)
{
    if (relaxation->usable_count == relaxation->usable_capacity)
        relaxation->usable = memory_grow(relaxation->usable, &relaxation->usable_capacity,
                                         relaxation->usable_count + 1, sizeof(uint32_t));
    relaxation->usable[relaxation->usable_count++] = (uint32_t)column;
}

static void column_add(struct relaxation *relaxation, const struct pattern *pattern)
{
    relaxation->columns = memory_grow(relaxation->columns, &relaxation->column_capacity,
                                      relaxation->column_count + 1, sizeof(struct column));
    relaxation->columns[relaxation->column_count] =
        (struct column){1 + PERTURBATION * random_unit(&relaxation->random), *pattern};
    column_use(relaxation, relaxation->column_count++);
}

static double column_gain(const struct relaxation *relaxation, const struct column *column)
{
    return pattern_total(&column->pattern, relaxation->prices) - column->cost;
}

static double *inverse_row(const struct relaxation *relaxation, size_t row)
{
    return relaxation->inverse + row * relaxation->rows;
}

/*
 * Stabilises the dual prices: at first a task alone on a node costs only its share of the node plus
 * a markup. That caps the prices near their final values, and saves most of the steps. The markup
 * then grows until such a task costs a whole node.
 */
static void singles_charge(struct relaxation *relaxation, double markup)
{
    const struct item_set *items = relaxation->items;
    relaxation->markup = markup;
    for (size_t size = 0; size < relaxation->rows; size++) {
        double share = (double)items->sizes[size] / items->capacity;
        relaxation->columns[size].cost = fmin(share + markup, 1) + relaxation->raises[size];
        relaxation->prices[size] = 0;
    }
    for (size_t row = 0; row < relaxation->rows; row++) {
        struct column *column = &relaxation->basis[row];
        if (column->pattern.part_count == 1 && column->pattern.parts[0].count == 1)
            *column = relaxation->columns[column->pattern.parts[0].size];
        for (size_t size = 0; size < relaxation->rows; size++)
            relaxation->prices[size] += column->cost * inverse_row(relaxation, row)[size];
    }
}

/* Gives each task a node of its own. */
static void basis_reset(struct relaxation *relaxation)
{
    memset(relaxation->inverse, 0, relaxation->rows * relaxation->rows * sizeof(double));
    for (size_t row = 0; row < relaxation->rows; row++) {
        relaxation->basis[row] = relaxation->columns[row];
        inverse_row(relaxation, row)[row] = 1;
    }
    singles_charge(relaxation, FIRST_MARKUP);
}

struct relaxation *relaxation_new(const struct item_set *items)
{
    struct pattern_table *table = pattern_table_new(items);
    if (!table)
        return NULL;
    struct relaxation *relaxation = memory_new(1, sizeof *relaxation);
    relaxation->items = items;
    relaxation->table = table;
    relaxation->rows = items->size_count;
    relaxation->inverse = memory_new(relaxation->rows * relaxation->rows, sizeof(double));
    for (size_t size = 0; size < items->size_count; size++) {
        column_add(relaxation, &(struct pattern){1, {{(uint16_t)size, 1}}});
        relaxation->raises[size] = PERTURBATION * random_unit(&relaxation->random);
    }
    basis_reset(relaxation);
    return relaxation;
}

void relaxation_free(struct relaxation *relaxation)
{
    pattern_table_free(relaxation->table);
    free(relaxation->columns);
    free(relaxation->usable);
    free(relaxation->inverse);
    free(relaxation);
}

const struct pattern *relaxation_term(const struct relaxation *relaxation, size_t term,
                                      double *amount)
{
    *amount = relaxation->amounts[term];
    return &relaxation->basis[term].pattern;
}

static void row_subtract(double *restrict row, const double *restrict other, double times,
                         size_t count)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            row[at + lane] -= times * other[at + lane];
    for (; at < count; at++)
        row[at] -= times * other[at];
}

/* Computes the simplex direction: how much each basic amount falls per node of the pattern. */
static void direction_find(const struct relaxation *relaxation, const struct pattern *pattern,
                           double *direction)
{
    for (size_t row = 0; row < relaxation->rows; row++)
        direction[row] = pattern_total(pattern, inverse_row(relaxation, row));
}

static void basis_exchange(struct relaxation *relaxation, size_t leaving,
                           const struct column *entering, const double *direction)
{
    size_t rows = relaxation->rows;
    double *pivot_row = inverse_row(relaxation, leaving), scale = 1 / direction[leaving];
    for (size_t size = 0; size < rows; size++)
        pivot_row[size] = fabs(pivot_row[size]) < 1e-13 ? 0 : pivot_row[size] * scale;
    row_subtract(relaxation->prices, pivot_row, column_gain(relaxation, entering), rows);
    double amount = relaxation->amounts[leaving] * scale;
    for (size_t row = 0; row < rows; row++)
        if (row != leaving && fabs(direction[row]) > 1e-12) {
            row_subtract(inverse_row(relaxation, row), pivot_row, direction[row], rows);
            relaxation->amounts[row] -= amount * direction[row];
            relaxation->budget->spent += 1 + rows / CELLS_FOR_STEP;
        }
    relaxation->amounts[leaving] = amount;
    relaxation->basis[leaving] = *entering;
    relaxation->budget->spent += 2 * rows + relaxation->usable_count;
}

/* Pivots an improving column into the basis. Returns false if rounding left no pivot row. */
static bool primal_step(struct relaxation *relaxation, const struct column *entering)
{
    double direction[SIZES_MAX], least = INFINITY;
    direction_find(relaxation, &entering->pattern, direction);
    size_t leaving = relaxation->rows;
    for (size_t row = 0; row < relaxation->rows; row++) {
        double amount = fmax(relaxation->amounts[row], 0) + 1e-11;
        if (direction[row] > PIVOT_MIN && amount < least * direction[row]) {
            leaving = row;
            least = amount / direction[row];
        }
    }
    if (leaving == relaxation->rows)
        return false;
    basis_exchange(relaxation, leaving, entering, direction);
    return true;
}

/* Pivots out a row whose amount is negative, for the column that the dual ratio test picks. */
static bool dual_step(struct relaxation *relaxation, size_t leaving)
{
    const struct column *entering = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < relaxation->usable_count; i++) {
        const struct column *column = &relaxation->columns[relaxation->usable[i]];
        double rise = -pattern_total(&column->pattern, inverse_row(relaxation, leaving));
        if (rise <= PIVOT_MIN)
            continue;
        double loss = fabs(column_gain(relaxation, column)) + 1e-9;
        if (loss < least * rise) {
            entering = column;
            least = loss / rise;
        }
    }
    if (!entering)
        return false;
    double direction[SIZES_MAX];
    direction_find(relaxation, &entering->pattern, direction);
    basis_exchange(relaxation, leaving, entering, direction);
    return true;
}

/* Computes the basic amounts. Returns false if rounding errors in the inverse make them wrong. */
static bool amounts_compute(struct relaxation *relaxation)
{
    size_t rows = relaxation->rows;
    double wanted[SIZES_MAX], lacking[SIZES_MAX];
    for (size_t size = 0; size < rows; size++)
        lacking[size] = wanted[size] = relaxation->items->counts[size] + relaxation->raises[size];
    for (size_t row = 0; row < rows; row++) {
        double amount = 0;
        for (size_t size = 0; size < rows; size++)
            amount += inverse_row(relaxation, row)[size] * wanted[size];
        relaxation->amounts[row] = amount;
        const struct pattern *pattern = &relaxation->basis[row].pattern;
        for (size_t i = 0; i < pattern->part_count; i++)
            lacking[pattern->parts[i].size] -= amount * pattern->parts[i].count;
    }
    relaxation->budget->spent += rows * rows / 8;
    for (size_t size = 0; size < rows; size++)
        if (!(fabs(lacking[size]) < PERTURBATION * wanted[size] + PERTURBATION))
            return false;
    return true;
}

static bool amounts_mend(struct relaxation *relaxation)
{
    for (size_t step = 0; step < 4 * relaxation->rows; step++) {
        size_t lowest = 0;
        for (size_t row = 1; row < relaxation->rows; row++)
            if (relaxation->amounts[row] < relaxation->amounts[lowest])
                lowest = row;
        if (relaxation->amounts[lowest] >= AMOUNT_MIN)
            return true;
        if (!dual_step(relaxation, lowest))
            break;
    }
    return false;
}

/* Lists the columns that the remaining items can form, and drops some if there are too many. */
static void columns_sift(struct relaxation *relaxation)
{
    size_t rows = relaxation->rows, kept = 0;
    bool crowded = relaxation->column_count > COLUMNS_FOR_SIZE * rows;
    relaxation->usable_count = 0;
    relaxation->budget->spent += 2 * relaxation->column_count;
    for (size_t i = 0; i < relaxation->column_count; i++) {
        const struct column *column = &relaxation->columns[i];
        if (i >= rows && crowded && random_next(&relaxation->random) % 4 == 0)
            continue;
        if (i < rows || pattern_multiplicity(&column->pattern, relaxation->items))
            column_use(relaxation, kept);
        if (kept++ != i)
            relaxation->columns[kept - 1] = *column;
    }
    relaxation->column_count = kept;
}

/* The usable column with the best reduced cost, or NULL if none improves the solution. */
static const struct column *column_best(const struct relaxation *relaxation)
{
    double least = GAIN_MIN;
    const struct column *best = NULL;
    for (size_t i = 0; i < relaxation->usable_count; i++) {
        const struct column *column = &relaxation->columns[relaxation->usable[i]];
        double gain = column_gain(relaxation, column);
        if (gain > least) {
            least = gain;
            best = column;
        }
    }
    return best;
}

static double nodes_held(const struct relaxation *relaxation)
{
    double nodes = 0;
    for (size_t row = 0; row < relaxation->rows; row++)
        nodes += relaxation->amounts[row];
    return nodes;
}

/*
 * Farley's lower bound: the price of all items over that of the best pattern. It holds for any
 * prices, so rounding errors cannot make it wrong.
 */
static double nodes_needed(const struct relaxation *relaxation, double best_price)
{
    double total = 0;
    for (size_t size = 0; size < relaxation->rows; size++)
        total += relaxation->items->counts[size] * fmax(relaxation->prices[size], 0);
    return best_price > 0 ? total / best_price : 0;
}

/* Adds improving columns from the filled pattern table. Returns false if there are none. */
static bool columns_generate(struct relaxation *relaxation)
{
    struct pattern pattern;
    int count = 0;
    for (; count < NEW_PATTERNS_MAX &&
           pattern_table_next(relaxation->table, 1 + PERTURBATION + 2 * GAIN_MIN, &pattern);
         count++)
        column_add(relaxation, &pattern);
    relaxation->budget->spent += (size_t)count * relaxation->rows;
    return count > 0;
}

enum relaxation_result relaxation_solve(struct relaxation *relaxation, size_t node_count,
                                        struct budget *budget)
{
    relaxation->budget = budget;
    columns_sift(relaxation);
    if (!amounts_compute(relaxation) || !amounts_mend(relaxation)) {
        basis_reset(relaxation);
        amounts_compute(relaxation);
    }
    double enough = (double)node_count + NODES_TOLERANCE;
    while (!budget_turn_is_over(budget)) {
        const struct column *entering = column_best(relaxation);
        if (entering) {
            if (!primal_step(relaxation, entering))
                break;
            continue;
        }
        if (nodes_held(relaxation) <= enough) {
            if (relaxation->markup < 1)
                singles_charge(relaxation, 1);
            return RELAXATION_WITHIN;
        }
        double best_price = pattern_table_fill(relaxation->table, relaxation->prices, budget);
        if (nodes_needed(relaxation, best_price) > enough)
            return RELAXATION_OVER;
        if (columns_generate(relaxation))
            continue;
        if (relaxation->markup >= 1)
            break;
        singles_charge(relaxation, relaxation->markup * MARKUP_GROWTH);
    }
    return RELAXATION_UNKNOWN;
}
