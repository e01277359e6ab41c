/* Exact sums against known values, 128-bit arithmetic, and themselves in other orders. */
#include "base/exact_sum.h"

#include <float.h>
#include <math.h>

#include "base/hash.h"
#include "check.h"

enum { TERMS_MAX = 60 };

static double sum_of(const double *terms, size_t count, uint64_t divisor)
{
    struct exact_sum sum = {0};
    for (size_t i = 0; i < count; i++)
        exact_sum_add(&sum, terms[i]);
    double value = exact_sum_mean(&sum, divisor);
    exact_sum_free(&sum);
    return value;
}

#define MEAN(divisor, ...)                                                                         \
    sum_of((double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})), divisor)

static void check_known_values(void)
{
    CHECK(MEAN(1, 1e100, 1, -1e100) == 1, "cancellation");
    CHECK(MEAN(1, 0x1p53, 1) == 0x1p53, "a tie goes to even");
    CHECK(MEAN(1, 0x1p53, 1, 0x1p-1074) == 0x1p53 + 2, "a far bit breaks a tie");
    CHECK(MEAN(1, -0x1p53, -3, 0x1p-900) == -0x1p53 - 2, "and in the other direction");
    CHECK(MEAN(1, DBL_MAX, DBL_MAX, -DBL_MAX) == DBL_MAX, "overflow on the way");
    CHECK(MEAN(1, DBL_MAX, DBL_MAX) == INFINITY, "overflow at the end");
    CHECK(MEAN(2, DBL_MAX, DBL_MAX) == DBL_MAX, "the mean of the largest");
    CHECK(MEAN(2, 0x1p-1074, 0x1p-1073) == 0x1p-1073, "a subnormal tie");
    CHECK(MEAN(3, 0x1p-1074) == 0, "underflow");
    CHECK(MEAN(1, 1, -INFINITY) == -INFINITY && isnan(MEAN(1, INFINITY, -INFINITY)), "infinities");
}

static double random_double(uint64_t *seed, int spread)
{
    return ldexp(random_unit(seed) - 0.5, (int)random_below(seed, 2 * spread + 1) - spread - 20);
}

/* One operation of the processor is correctly rounded too. */
static void check_against_hardware(uint64_t *seed)
{
    int spread = random_below(seed, 2) ? 1040 : 40;
    double a = random_double(seed, spread), b = random_double(seed, spread);
    uint64_t divisor = 1 + (random_next(seed) >> (11 + random_below(seed, 53)));
    CHECK(MEAN(1, a, 1e300, b, -1e300) == a + b, "%a + %a", a, b);
    CHECK(MEAN(divisor, a) == a / (double)divisor, "%a / %g", a, (double)divisor);
    struct exact_sum sum = {0};
    exact_sum_add_product(&sum, a, b);
    exact_sum_add(&sum, a);
    CHECK(exact_sum_value(&sum) == fma(a, b, a), "%a * %a", a, b);
    exact_sum_free(&sum);
}

static void check_integers(uint64_t *seed)
{
    struct exact_sum sum = {0}, shifted = {0}, squares = {0};
    int128 expected = 0;
    int64_t small_sum = 0, small_squares = 0, count = 2 + (int64_t)random_below(seed, 5), value = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t term = (int64_t)random_next(seed), small = term % 100000;
        int64_t far = small + (INT64_C(1) << 62);
        exact_sum_add_int(&sum, term);
        expected += term;
        exact_sum_add_int(&shifted, far);
        exact_sum_add_scaled(&squares, (int128)far * far, 0);
        small_sum += small;
        small_squares += small * small;
    }
    bool fits = exact_sum_integer(&sum, &value);
    CHECK(fits == (expected == (int64_t)expected) && (!fits || value == expected), "integer sum");
    CHECK(exact_sum_variance(&shifted, &squares, (uint64_t)count, (uint64_t)count - 1) ==
              (double)(count * small_squares - small_sum * small_sum) /
                  (double)(count * (count - 1)),
          "variance far from zero");
    exact_sum_free(&squares);
}

static void check_any_grouping(uint64_t *seed)
{
    struct exact_sum whole = {0}, parts[3] = {{0}};
    struct buffer expected = {0}, actual = {0};
    int spread = 1 << random_below(seed, 11);
    for (uint64_t left = random_below(seed, TERMS_MAX); left > 0; left--) {
        double term = random_double(seed, spread);
        exact_sum_add(&whole, term);
        exact_sum_add(&parts[random_below(seed, 3)], term);
    }
    exact_sum_merge(&parts[0], &parts[1]);
    exact_sum_encode(&parts[2], &actual);
    struct cursor cursor = cursor_of(buffer_span(&actual));
    exact_sum_add_encoded(&parts[0], &cursor);
    CHECK(cursor_done(&cursor), "an encoded sum reads back");
    actual.length = 0;
    exact_sum_encode(&parts[0], &actual);
    exact_sum_encode(&whole, &expected);
    CHECK(span_equal(buffer_span(&actual), buffer_span(&expected)), "the same bytes");
    CHECK(exact_sum_value(&parts[0]) == exact_sum_value(&whole), "the same value");
    exact_sum_free(&whole);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        exact_sum_free(&parts[i]);
    buffer_free(&expected);
    buffer_free(&actual);
}

int main(void)
{
    check_known_values();
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        check_against_hardware(&seed);
        check_integers(&seed);
        check_any_grouping(&seed);
    }
    return 0;
}
