/* Loads and factors from given times, which a loaded machine could not be made to give. */
#include "place/calibration.h"

#include <math.h>

#include "base/memory.h"
#include "check.h"

#define CHECK_NEAR(actual, expected) CHECK(fabs((actual) - (expected)) < 1e-9, "it is %g", actual)

/* Copies that finish take longer once they outnumber the processors, which is no contention. */
static void finished_copies_compare_by_seconds(void)
{
    static const double each[] = {1, 0.9, 1.3, 1.1, 1.5}, factors[] = {1, 1, 1.2, 1.2, 1.5};
    struct calibration calibration = {.processors = 2};
    for (size_t copies = 1; copies <= COUNT_OF(each); copies++)
        for (int round = -1; round <= 1; round++) {
            double cpu = (each[copies - 1] + 0.1 * round) * (double)copies;
            calibration_add(&calibration, copies, cpu, fmax(2, cpu / 2), false);
        }
    struct calibration_row *rows = calibration_rows(&calibration);
    CHECK_NEAR(rows->use, 0.25);
    CHECK_NEAR(rows->use_sd, 0.025);
    for (size_t i = 0; i < COUNT_OF(each); i++) {
        CHECK_NEAR(rows[i].measured, each[i]);
        CHECK_NEAR(rows[i].measured_sd, 0.1);
        CHECK_NEAR(rows[i].factor, factors[i]);
        CHECK(!rows[i].starved, "row %zu", i);
    }
    CHECK(!calibration_is_full(&calibration, 2) && calibration_is_full(&calibration, 3),
          "not at 3");
    free(rows);
    free(calibration.levels);
}

static void starved_copies_lower_no_factor(void)
{
    static const double uses[] = {0.3, 0.75, 1, 1};
    struct calibration calibration = {.processors = 4};
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        calibration_add(&calibration, i + 1, uses[i] * 40, 10, true);
    struct calibration_row *rows = calibration_rows(&calibration);
    for (size_t i = 1; i < COUNT_OF(uses); i++) {
        CHECK_NEAR(rows[i].factor, 1.25);
        CHECK(rows[i].starved == (i > 1) && isnan(rows[i].measured_sd), "row %zu", i);
    }
    free(rows);
    free(calibration.levels);
}

int main(void)
{
    finished_copies_compare_by_seconds();
    starved_copies_lower_no_factor();
    return 0;
}
