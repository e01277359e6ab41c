/* usage: reduce_measures TRIALS. Measures, hist and align against plain loops, in random trees. */
#include <math.h>

#include "reduce_tree.h"

enum { ROWS_MAX = 12000, INTERVAL = 4, BIN_WIDTH = 250 };

/* In the order of results. */
static const char *const keys[] = {"",   "-3", "007", "7",   "7.5",
                                   "10", "B",  "a",   "a b", "a key of more than sixteen bytes"};

/* x is a whole number of eighths and the time one of quarters, so that plain sums are exact. */
struct row {
    size_t key;
    bool has_x;
    int64_t eighths, large, quarters;
    double wild;
};

static struct row rows[ROWS_MAX];
static size_t row_count, key_count;

static void rows_make(void)
{
    static const size_t sizes[] = {1, 4, 30, 300, 300, ROWS_MAX}, ranges[] = {5, 3000, 1 << 20};
    row_count = below(sizes[below(COUNT_OF(sizes))] + 1);
    key_count = 1 + below(row_count > 1000 ? 2 : COUNT_OF(keys));
    size_t range = ranges[below(COUNT_OF(ranges))];
    int64_t step = below(2) ? 8 : 1;
    for (size_t i = 0; i < row_count; i++) {
        struct row *row = &rows[i];
        row->key = (seed + below(key_count)) % COUNT_OF(keys);
        row->has_x = below(8) > 0;
        row->eighths = ((int64_t)below(range) - (int64_t)range / 3) * step;
        row->large = (int64_t)(random_next(&dice) >> 9) * (i % 2 ? -1 : 1);
        row->quarters = (int64_t)below(200) - 40;
        row->wild = below(4) ? random_unit(&dice) - 0.5 : (double)below(9);
        row->wild = ldexp(row->wild, below(2) ? (int)below(600) - 300 : 0);
    }
}

static void row_put(const struct row *row, struct buffer *out)
{
    buffer_printf(out, "%s,", keys[row->key]);
    if (row->has_x)
        number_put_double(out, (double)row->eighths / 8);
    buffer_printf(out, ",%" PRId64 ",%g,", row->large, (double)row->quarters / 4);
    number_put_double(out, row->wild);
    buffer_put_u8(out, '\n');
}

/* Deals the rows out unevenly. Some leaves have none, and some write records. */
static struct forest forest_make(size_t count, bool with_records)
{
    struct forest forest = {.count = count};
    for (size_t i = 0; i < row_count; i++) {
        struct buffer *leaf = &forest.leaves[below(1 + below(count))];
        if (leaf->length == 0)
            buffer_put_text(leaf, "k,x,large,t,wild\n");
        row_put(&rows[i], leaf);
    }
    for (size_t i = 0; i < count; i++) {
        /* Records must agree on a column's type, so the key of each that writes them is text. */
        if (!with_records || !strstr(buffer_string(&forest.leaves[i]), "\na") || below(2))
            continue;
        struct buffer text = forest.leaves[i];
        forest.leaves[i] =
            command_run(&(struct command){.ops = "concat"}, &text, 1, FORMAT_RECORDS);
        buffer_free(&text);
    }
    return forest;
}

/* The result of one process, which any tree must match; `at` is after its header. */
static struct buffer agreed_result(const struct command *command, char **at)
{
    struct buffer all = {0};
    buffer_put_text(&all, "k,x,large,t,wild\n");
    for (size_t i = 0; i < row_count; i++)
        row_put(&rows[i], &all);
    struct buffer result = command_run(command, &all, 1, FORMAT_CSV);
    size_t count = 1 + below(LEAVES_MAX);
    /* In records, a row that --where drops can make floats of the whole numbers beside it. */
    struct forest one = forest_make(count, !command->where);
    struct forest other = forest_make(count, !command->where);
    check_trees(command, &one, &other, FORMAT_CSV, &result);
    forest_free(&one);
    forest_free(&other);
    buffer_free(&all);
    *at = buffer_string(&result);
    strsep(at, "\n");
    return result;
}

static const char *field_take(char **at)
{
    const char *field = strsep(at, ",\n");
    CHECK(field && *at, "seed %" PRIu64 ": the result ends early", seed);
    return field + (*field == '\'');
}

static void check_text(char **at, const char *expected)
{
    const char *field = field_take(at);
    CHECK(strcmp(field, expected) == 0, "seed %" PRIu64 ": '%s' is not '%s'", seed, field,
          expected);
}

static void check_integer(char **at, int64_t expected)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, expected);
    check_text(at, text);
}

/* NAN stands for a missing value. */
static void check_near(char **at, const char *what, double expected, double share)
{
    const char *field = field_take(at);
    CHECK(isnan(expected)
              ? *field == '\0'
              : *field && fabs(strtod(field, NULL) - expected) <= share * fabs(expected),
          "seed %" PRIu64 ": %s is '%s', not %.17g", seed, what, field, expected);
}

static int doubles_compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void check_order_statistics(char **at, double *values, size_t count)
{
    qsort(values, count, sizeof *values, doubles_compare);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || values[i] != values[i - 1];
    check_near(at, "min", count ? values[0] : NAN, 0);
    check_near(at, "max", count ? values[count - 1] : NAN, 0);
    static const size_t thousandths[] = {500, 900, 999};
    for (size_t i = 0; i < COUNT_OF(thousandths); i++)
        check_near(at, "a percentile",
                   count ? values[(count * thousandths[i] + 999) / 1000 - 1] : NAN,
                   distinct <= 1024 ? 0 : 0.01);
    check_near(at, "distinct", (double)distinct, distinct <= 4096 ? 0 : 0.02);
}

static void check_moments(char **at, const double *values, size_t count)
{
    double sum = 0, n = (double)count;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - sum / n) * (values[i] - sum / n);
    check_near(at, "sum", sum, 0);
    check_near(at, "mean", count ? sum / n : NAN, 0);
    check_near(at, "var", count > 1 ? squares / (n - 1) : NAN, 1e-11);
    check_near(at, "sd", count > 1 ? sqrt(squares / (n - 1)) : NAN, 1e-11);
}

/* With `key` past the last, all rows are one group. */
static void check_group(char **at, size_t key, bool is_filtered)
{
    static double values[ROWS_MAX];
    size_t count = 0, value_count = 0;
    int64_t most = INT64_MIN;
    for (const struct row *row = rows; row < rows + row_count; row++) {
        if ((key < COUNT_OF(keys) && row->key != key) || (is_filtered && row->quarters < 10))
            continue;
        count++;
        most = MAX(most, row->large);
        if (row->has_x)
            values[value_count++] = (double)row->eighths / 8;
    }
    if (key < COUNT_OF(keys) && count == 0)
        return;
    if (key < COUNT_OF(keys))
        check_text(at, keys[key]);
    check_integer(at, (int64_t)count);
    check_integer(at, (int64_t)value_count);
    check_moments(at, values, value_count);
    check_order_statistics(at, values, value_count);
    if (count)
        check_integer(at, most);
    else
        check_text(at, "");
}

static void measures_trial(void)
{
    char where[] = "t >= 2.5", *at;
    struct command command = {.ops = "count,count:x,sum:x,mean:x,var:x,sd:x,min:x,max:x,median:x,"
                                     "p90:x,p99.9:x,distinct:x,max:large"};
    command.groups = below(4) ? "k" : NULL;
    command.where = below(3) ? NULL : where;
    struct buffer result = agreed_result(&command, &at);
    for (size_t key = 0; key <= COUNT_OF(keys); key++)
        if ((key < COUNT_OF(keys)) == (command.groups != NULL))
            check_group(&at, key, command.where);
    CHECK(*at == '\0', "seed %" PRIu64 ": more rows: %s", seed, at);
    buffer_free(&result);
}

/* Values of every size, whose plain sums would depend on the order. */
static void wild_trial(void)
{
    char *at;
    struct buffer result =
        agreed_result(&(struct command){.groups = "k",
                                        .ops = "sum:wild,mean:wild,var:wild,sd:wild,min:wild,"
                                               "p75:wild,mean:large,sd:large,median:large"},
                      &at);
    buffer_free(&result);
}

static void hist_trial(void)
{
    static double bins[ROWS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < row_count; i++)
        if (rows[i].has_x)
            bins[count++] = floor((double)rows[i].eighths / 8 / BIN_WIDTH) * BIN_WIDTH;
    qsort(bins, count, sizeof *bins, doubles_compare);
    char *at;
    struct buffer result = agreed_result(&(struct command){.ops = "hist:x:250"}, &at);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && bins[end] == bins[first])
            end++;
        check_near(&at, "bin", bins[first], 0);
        check_integer(&at, (int64_t)(end - first));
    }
    CHECK(*at == '\0', "seed %" PRIu64 ": more bins: %s", seed, at);
    buffer_free(&result);
}

/* Samples last two intervals. */
static void align_trial(void)
{
    char *at;
    struct buffer result =
        agreed_result(&(struct command){.ops = "align:t:4:8,count,sum:x,mean:x"}, &at);
    for (int edge = -5 * INTERVAL; edge < 15 * INTERVAL; edge += INTERVAL) {
        int64_t count = 0;
        double sum = 0, weight = 0;
        for (const struct row *row = rows; row < rows + row_count; row++) {
            double start = (double)row->quarters / 4;
            double overlap = fmin(start + 2 * INTERVAL, edge + INTERVAL) - fmax(start, edge);
            double share = overlap > 0 && row->has_x ? overlap / (2 * INTERVAL) : 0;
            count += overlap > 0;
            weight += share;
            sum += share * (double)row->eighths / 8;
        }
        if (count == 0)
            continue;
        check_integer(&at, edge);
        check_integer(&at, count);
        check_near(&at, "a shared sum", sum, 0);
        check_near(&at, "a weighted mean", weight > 0 ? sum / weight : NAN, 0);
    }
    CHECK(*at == '\0', "seed %" PRIu64 ": more intervals: %s", seed, at);
    buffer_free(&result);
}

static void trial(void)
{
    rows_make();
    measures_trial();
    wild_trial();
    hist_trial();
    align_trial();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2, "give the number of trials");
    trials_run(trial, strtoull(argv[1], NULL, 10));
    return 0;
}
