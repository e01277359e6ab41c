/* The mean-shift filter of a picture: a search from every pixel, a row at a time. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cluster/segment_window.h"

struct filter {
    const struct planes *source;
    struct planes spaced; /* what the windows read */
    struct planes *result;
    const struct segment_options *options;
    window_kernel *kernel;
    float reach;
};

struct planes planes_new(size_t width, size_t height, unsigned count, unsigned level)
{
    struct planes planes = {.width = width, .height = height, .count = count, .level = level};
    for (unsigned p = 0; p < count; p++)
        planes.values[p] = memory_new(width * height + WINDOW_LANES_MOST, sizeof(uint16_t));
    return planes;
}

void planes_free(struct planes *planes)
{
    for (unsigned p = 0; p < planes->count; p++)
        free(planes->values[p]);
    *planes = (struct planes){0};
}

/*
 * A copy whose rows are an odd number of cache lines apart. At a width such as 512, the rows of a
 * window would compete for a few sets of the cache.
 */
static struct planes planes_space(const struct planes *source)
{
    enum { LINE_VALUES = 32 };
    size_t width = source->width;
    if (width > 4 * (size_t)LINE_VALUES)
        width = ((width + LINE_VALUES - 1) / LINE_VALUES | 1) * LINE_VALUES;
    struct planes spaced = planes_new(width, source->height, source->count, source->level);
    for (unsigned p = 0; p < source->count; p++)
        for (size_t row = 0; row < source->height; row++)
            memcpy(spaced.values[p] + row * width, source->values[p] + row * source->width,
                   source->width * sizeof(uint16_t));
    return spaced;
}

static int32_t mean_round(int64_t sum, double per_pixel)
{
    return (int32_t)lrint((double)sum * per_pixel);
}

/* Moves the position and the window's colour; false if that was the last move. */
static bool search_move(const struct filter *filter, struct window *window, int32_t *x, int32_t *y)
{
    const struct planes *source = filter->source;
    int32_t spatial = (int32_t)filter->options->spatial;
    int32_t left = MAX(*x - spatial, 0), top = MAX(*y - spatial, 0);
    window->first = (size_t)top * filter->spaced.width + (size_t)left;
    window->columns = (unsigned)(MIN(*x + spatial + 1, (int32_t)source->width) - left);
    window->rows = (unsigned)(MIN(*y + spatial + 1, (int32_t)source->height) - top);
    struct window_sums sums = {0};
    filter->kernel(window, &sums);
    if (sums.count == 0)
        return false;

    double per_pixel = 1 / (double)sums.count;
    int32_t new_x = mean_round(sums.column + sums.count * left, per_pixel);
    int32_t new_y = mean_round(sums.row + sums.count * top, per_pixel);
    int32_t steps = abs(new_x - *x) + abs(new_y - *y);
    *x = new_x;
    *y = new_y;
    int64_t change = 0;
    for (unsigned p = 0; p < source->count; p++) {
        int32_t colour = mean_round(sums.colour[p], per_pixel);
        change += (int64_t)(colour - window->colour[p]) * (colour - window->colour[p]);
        window->colour[p] = colour;
    }
    return steps > (change < (int64_t)source->level * source->level);
}

static void row_filter(void *context, unsigned worker, size_t row)
{
    (void)worker;
    const struct filter *filter = context;
    const struct planes *source = filter->source;
    struct window window = {.planes = &filter->spaced, .reach = filter->reach};
    for (size_t column = 0; column < source->width; column++) {
        size_t pixel = row * source->width + column;
        int32_t x = (int32_t)column, y = (int32_t)row;
        for (unsigned p = 0; p < source->count; p++)
            window.colour[p] = source->values[p][pixel];
        for (unsigned move = 0; move < filter->options->iterations; move++)
            if (!search_move(filter, &window, &x, &y))
                break;
        for (unsigned p = 0; p < source->count; p++)
            filter->result->values[p][pixel] = (uint16_t)window.colour[p];
    }
    if (filter->options->progress)
        filter->options->progress(row, source->height);
}

struct planes segment_filter(const struct planes *source, const struct segment_options *options)
{
    struct planes result = planes_new(source->width, source->height, source->count, source->level);
    double radius = options->range * source->level;
    struct filter filter = {source, planes_space(source),    &result, options,
                            NULL,   (float)(radius * radius)};
    filter.kernel =
        window_kernel_choose(source, 2 * options->spatial + 1, filter.reach, options->isa);
    threads_for(source->height, row_filter, &filter);
    planes_free(&filter.spaced);
    return result;
}
