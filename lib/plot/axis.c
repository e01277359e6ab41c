/* An axis: the values that it spans, where they fall on the page, and its ticks. */
#include "plot/axis.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/memory.h"

static const double HUGE_VALUE = 1e300, PADDING = 0.04;
enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

bool axis_takes(const struct axis *axis, double value)
{
    return fabs(value) <= HUGE_VALUE && (!axis->log || value >= 1 / HUGE_VALUE);
}

void axis_set_longitudes(struct axis *axis, const double *values, size_t count, size_t stride)
{
    enum { DEGREES = 360, GAIN_MIN = 60 };
    bool used[DEGREES + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        if (fabs(values[i * stride]) > 180)
            return;
        if (!isnan(values[i * stride]))
            used[(int)(values[i * stride] + 180)] = true;
    }
    int first = -1, last = -1, widest = 0;
    for (int degree = 0; degree <= DEGREES; degree++) {
        if (!used[degree])
            continue;
        if (last >= 0 && degree - last > widest) {
            widest = degree - last;
            axis->cut = last + 1 + (widest - 1) / 2.0 - 180;
        }
        first = first < 0 ? degree : first;
        last = degree;
    }
    axis->longitude = !axis->log && widest > first + DEGREES - last + GAIN_MIN;
}

static double axis_unwrap(const struct axis *axis, double value)
{
    return axis->longitude && value < axis->cut ? value + 360 : value;
}

void axis_include(struct axis *axis, double value)
{
    if (!axis_takes(axis, value))
        return;
    value = axis_unwrap(axis, value);
    axis->low = axis->seen ? MIN(axis->low, value) : value;
    axis->high = axis->seen ? MAX(axis->high, value) : value;
    axis->fractional = axis->fractional || value != floor(value);
    axis->seen = true;
}

void axis_pad(struct axis *axis)
{
    if (!axis->seen)
        axis_include(axis, axis->log);
    double low = axis->low, high = axis->high, size = fmax(fabs(low), fabs(high));
    bool single = high - low <= fmax(size * 1e-14, 1 / HUGE_VALUE);
    if (axis->log) {
        double factor = single ? 2 : fmin(exp((log(high) - log(low)) * PADDING), 1e6);
        axis->low /= factor;
        axis->high *= factor;
        return;
    }
    double room = (high - low) * PADDING;
    if (single)
        room = axis->clock || size < 1 / HUGE_VALUE ? 1 : fmax(size / 10, !axis->fractional);
    axis->low = low == 0 ? 0 : low - room;
    axis->high = high == 0 && !single ? 0 : high + room;
}

double axis_place(const struct axis *axis, double value)
{
    value = axis_unwrap(axis, value);
    double share = axis->log ? (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low))
                             : (value - axis->low) / (axis->high - axis->low);
    return axis->start + share * (axis->end - axis->start);
}

/* Adds a tick. Returns NULL if the value is outside the span, or the list of ticks is full. */
static struct tick *tick_add(struct axis *axis, double value)
{
    if (value < axis->low || value > axis->high || axis->tick_count == TICKS_MAX)
        return NULL;
    axis->ticks[axis->tick_count].value = value;
    return &axis->ticks[axis->tick_count++];
}

/* Labels a tick with `shown`, in the unit that suits numbers of `size`. */
static void tick_label(struct tick *tick, double shown, double size)
{
    static const char *const units[] = {"", "k", "M", "G", "T"};
    int unit = size >= 1e5 && size < 1e15 && shown != 0 ? (int)(log10(size) / 3) : 0;
    if (tick)
        snprintf(tick->text, sizeof tick->text, "%g%s", shown / pow(1000, unit) + 0.0,
                 units[MIN(unit, 4)]);
}

/* The least of 1, 2 and 5 times a power of ten that is not under `rough`. */
static double step_round(double rough)
{
    double power = pow(10, floor(log10(rough))), lead = rough / power;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

static void ticks_linear(struct axis *axis, double most)
{
    double step = step_round((axis->high - axis->low) / most);
    if (!axis->fractional)
        step = fmax(step, 1);
    if (axis->longitude && step > 20)
        step = step > 50 ? 90 : 60;
    double first = ceil(axis->low / step), origin = 0;
    double size = fmax(fabs(axis->low), fabs(axis->high));
    /* Long labels would overlap, so they show the offset from a round number. */
    if (size / step > 1e5) {
        origin = floor(first / 10) * 10;
        size = axis->high - origin * step;
        snprintf(axis->remark, sizeof axis->remark, " %c %.15g", origin > 0 ? '-' : '+',
                 fabs(origin * step));
    }
    for (int i = 0; i < TICKS_MAX; i++) {
        double shown = (first + i - origin) * step;
        tick_label(tick_add(axis, (first + i) * step),
                   axis->longitude && shown > 180 ? shown - 360 : shown, size);
    }
}

static void ticks_log(struct axis *axis, double most)
{
    double base = axis->doubling ? 2 : 10;
    double low = log(axis->low) / log(base), high = log(axis->high) / log(base);
    int stride = (int)ceil((high - low) / most);
    bool between = !axis->doubling && 3 * (high - low) <= most;
    for (int power = (int)floor(low / stride) * stride; power <= high; power += stride) {
        static const double leads[] = {1, 2, 5};
        for (size_t i = 0; i < (between ? COUNT_OF(leads) : 1); i++) {
            double value = leads[i] * pow(base, power);
            tick_label(tick_add(axis, value), value, axis->doubling ? 1 : value);
        }
    }
}

static void time_write(char *text, size_t size, double seconds, double step)
{
    time_t moment = (time_t)seconds;
    struct tm parts;
    gmtime_r(&moment, &parts);
    if (step >= DAY || (step >= HOUR && moment % DAY == 0))
        strftime(text, size, "%Y-%m-%d", &parts);
    else
        strftime(text, size, step >= MINUTE ? "%H:%M" : "%H:%M:%S", &parts);
}

static void ticks_clock(struct axis *axis, double most)
{
    static const int steps[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    double rough = (axis->high - axis->low) / most, step = DAY * step_round(fmax(rough / DAY, 1));
    for (size_t i = COUNT_OF(steps); i-- > 0 && steps[i] >= rough;)
        step = steps[i];
    for (int i = 0; i < TICKS_MAX; i++) {
        struct tick *tick = tick_add(axis, (ceil(axis->low / step) + i) * step);
        if (tick)
            time_write(tick->text, sizeof tick->text, tick->value, step);
    }
    char day[24];
    time_write(day, sizeof day, axis->tick_count ? axis->ticks[0].value : axis->low, DAY);
    snprintf(axis->remark, sizeof axis->remark, " (UTC, from %s)", day);
}

void axis_lay(struct axis *axis, double start, double end, double spacing)
{
    axis->start = start;
    axis->end = end;
    axis->tick_count = 0;
    axis->remark[0] = '\0';
    if (axis->bare)
        return;
    double most = fmin(fmax(fabs(end - start) / spacing, 2.5), 12);
    if (axis->log && axis->high > 5 * axis->low)
        ticks_log(axis, most);
    else if (axis->clock && axis->high - axis->low >= 2)
        ticks_clock(axis, most);
    else
        ticks_linear(axis, most);
}
