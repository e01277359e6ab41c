/* From the processor time of copies of a task, run at once, to its load and correction factors. */
#include "place/calibration.h"

#include <math.h>

#include "base/memory.h"

/* The clock's resolution, in seconds. */
#define CPU_MIN 1e-6
/*
 * Copies are taken to have waited for a processor if they used SHARE_FULL of the processors, or if
 * each got less than SHARE_STARVED of the time that one copy gets alone.
 */
#define SHARE_FULL 0.95
#define SHARE_STARVED 0.75

static void moments_add(struct run_moments *moments, double value)
{
    double before = value - moments->mean;
    moments->count++;
    moments->mean += before / moments->count;
    moments->squares += before * (value - moments->mean);
}

static double moments_sd(const struct run_moments *moments)
{
    return moments->count > 1 ? sqrt(moments->squares / (moments->count - 1)) : NAN;
}

void calibration_add(struct calibration *calibration, size_t copies, double cpu, double wall,
                     bool stopped)
{
    if (copies > calibration->count) {
        calibration->levels =
            memory_grow(calibration->levels, &calibration->capacity, copies, sizeof(struct level));
        calibration->levels[calibration->count++] = (struct level){0};
    }
    struct level *level = &calibration->levels[copies - 1];
    cpu = fmax(cpu, CPU_MIN);
    moments_add(&level->cpu, cpu / (double)copies);
    moments_add(&level->use, cpu / (wall * calibration->processors));
    level->stopped |= stopped;
}

/*
 * Copies that finished did equal work, so their processor seconds are compared. Copies that were
 * stopped did not, so their rates of processor use are compared.
 */
static void level_compare(const struct calibration *calibration, size_t copies,
                          struct calibration_row *row)
{
    const struct level *alone = calibration->levels, *level = &calibration->levels[copies - 1];
    bool by_rate = level->stopped || alone->stopped;
    const struct run_moments *cost = by_rate ? &level->use : &level->cpu;
    double unit = by_rate ? alone->use.mean * (double)copies : alone->cpu.mean;
    *row = (struct calibration_row){.measured = cost->mean / unit,
                                    .measured_sd = moments_sd(cost) / unit,
                                    .use = level->use.mean,
                                    .use_sd = moments_sd(&level->use)};
    row->starved = (by_rate && row->use >= SHARE_FULL) || row->measured < SHARE_STARVED;
}

bool calibration_is_full(const struct calibration *calibration, size_t copies)
{
    struct calibration_row row;
    level_compare(calibration, copies, &row);
    return (double)(copies + 1) * calibration->levels->use.mean * fmax(row.measured, 1) > 1;
}

/*
 * Isotonic regression, by pooling adjacent violators. A level whose copies were starved never
 * lowers an earlier factor.
 */
static void factors_smooth(const struct calibration *calibration, struct calibration_row *rows)
{
    rows->factor = 1;
    for (size_t last = 1; last < calibration->count; last++) {
        size_t first = last;
        double sum = rows[last].measured;
        if (rows[last].starved)
            sum = fmax(sum, rows[last - 1].factor);
        while (first > 1 && rows[first - 1].factor > sum / (double)(last + 1 - first))
            sum += rows[--first].factor;
        for (size_t i = first; i <= last; i++)
            rows[i].factor = sum / (double)(last + 1 - first);
    }
}

struct calibration_row *calibration_rows(const struct calibration *calibration)
{
    struct calibration_row *rows = memory_new(calibration->count, sizeof *rows);
    for (size_t i = 0; i < calibration->count; i++)
        level_compare(calibration, i + 1, &rows[i]);
    factors_smooth(calibration, rows);
    for (struct calibration_row *row = rows; row < rows + calibration->count; row++)
        row->factor = fmin(fmax(row->factor, 1), CORRECTION_FACTOR_MAX);
    return rows;
}
