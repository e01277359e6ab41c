/* The fit of the Universal Scalability Law against known laws, a fine grid and its own intervals.
 */
#include <math.h>

#include "base/hash.h"
#include "base/memory.h"
#include "check.h"
#include "scale/student.h"
#include "scale/usl.h"

enum { SCALES = 12, GRID = 120 };

static double law(const double *terms, double n)
{
    return terms[USL_GAMMA] * n / (1 + terms[USL_ALPHA] * (n - 1) + terms[USL_BETA] * n * (n - 1));
}

static double squares_left(const double *terms, const struct observation *seen)
{
    double sum = 0;
    for (size_t i = 0; i < SCALES; i++)
        sum += pow(seen[i].throughput - law(terms, seen[i].scale), 2);
    return sum;
}

static double noise(uint64_t *seed)
{
    double radius = sqrt(-2 * log(1 - random_unit(seed)));
    return radius * cos(2 * M_PI * random_unit(seed));
}

/* Scales that grow by `ratio`, with noise of that share of gamma. */
static struct usl fit_drawn(const double *terms, double ratio, double share, uint64_t *seed,
                            struct observation *seen)
{
    for (size_t i = 0; i < SCALES; i++) {
        double scale = pow(ratio, (double)i);
        double throughput = law(terms, scale) + share * terms[USL_GAMMA] * noise(seed);
        seen[i] = (struct observation){scale, .throughput = fabs(throughput)};
    }
    struct usl usl;
    struct error error;
    CHECK(usl_fit(&usl, LAW_USL, seen, SCALES, &error) == 0, "%s", error.text);
    return usl;
}

static void terms_draw(double *terms, uint64_t *seed)
{
    terms[USL_ALPHA] = random_below(seed, 4) ? pow(10, -3 * random_unit(seed)) : 0;
    terms[USL_BETA] = random_below(seed, 4) ? pow(10, -1 - 5 * random_unit(seed)) : 0;
    terms[USL_GAMMA] = pow(10, 18 * random_unit(seed) - 9);
}

static void exact_laws_come_back(uint64_t seed)
{
    double terms[USL_TERMS];
    struct observation seen[SCALES];
    terms_draw(terms, &seed);
    struct usl usl = fit_drawn(terms, 1.3 + random_unit(&seed), 0, &seed, seen);
    for (size_t term = 0; term < USL_TERMS; term++)
        CHECK(fabs(usl_term(&usl, term).value - terms[term]) <= 1e-6 * terms[term],
              "term %zu: %g, not %g", term, usl_term(&usl, term).value, terms[term]);
}

static void no_point_of_a_grid_is_better(uint64_t seed)
{
    double terms[USL_TERMS];
    struct observation seen[SCALES];
    terms_draw(terms, &seed);
    struct usl usl = fit_drawn(terms, 1.2 + random_unit(&seed), random_unit(&seed), &seed, seen);
    for (size_t term = 0; term < USL_TERMS; term++)
        terms[term] = usl_term(&usl, term).value;
    double least = squares_left(terms, seen);
    for (int a = 0; a < GRID; a++)
        for (int b = 0; b < GRID; b++) {
            double trial[] = {a ? pow(10, (1 - a) / 25.0) : 0, b ? pow(10, (1 - b) / 12.0) : 0, 1};
            double product = 0, square = 0;
            for (size_t i = 0; i < SCALES; i++) {
                product += law(trial, seen[i].scale) * seen[i].throughput;
                square += pow(law(trial, seen[i].scale), 2);
            }
            trial[USL_GAMMA] = product / square;
            CHECK(squares_left(trial, seen) >= least * (1 - 1e-9), "%g, %g beats %g, %g", trial[0],
                  trial[1], terms[0], terms[1]);
        }
}

static void intervals_hold_the_truth_19_times_in_20(void)
{
    enum { FITS = 1000 };
    const double terms[] = {0.05, 0.001, 100};
    size_t held[USL_TERMS + 1] = {0};
    for (uint64_t i = 0, seed = 1; i < FITS; i++) {
        struct observation seen[SCALES];
        struct usl usl = fit_drawn(terms, 1.5, 0.1, &seed, seen);
        for (size_t term = 0; term <= USL_TERMS; term++) {
            struct estimate found =
                term < USL_TERMS ? usl_term(&usl, term) : usl_predict(&usl, 120);
            double truth = term < USL_TERMS ? terms[term] : law(terms, 120);
            held[term] += found.low <= truth && truth <= found.high;
        }
    }
    for (size_t term = 0; term <= USL_TERMS; term++)
        CHECK(held[term] > 925 && held[term] < 975, "term %zu: %zu of %d", term, held[term], FITS);
}

int main(void)
{
    static const double tabled[][2] = {
        {1, 12.706}, {2, 4.303}, {5, 2.571}, {30, 2.042}, {100000, 1.960}};
    for (size_t i = 0; i < COUNT_OF(tabled); i++)
        CHECK(fabs(student_critical(0.95, (size_t)tabled[i][0]) - tabled[i][1]) < 0.0005, "%g",
              tabled[i][0]);
    for (uint64_t seed = 0; seed < 500; seed++)
        exact_laws_come_back(seed);
    for (uint64_t seed = 0; seed < 200; seed++)
        no_point_of_a_grid_is_better(seed);
    intervals_hold_the_truth_19_times_in_20();
    return 0;
}
