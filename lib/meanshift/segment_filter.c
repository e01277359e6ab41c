/* The mean-shift filter of a picture: a search from every pixel, a row at a time. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "meanshift/segment_window.h"

enum { SEARCHES_IN_STEP = 64 };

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
        planes.values[p] = memory_new(width * height + WINDOW_LANES_MAX, sizeof(uint16_t));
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

struct search {
    struct pixel_window window;
    struct window_sums sums;
    int32_t x, y, left, top;
};

static void search_aim(const struct filter *filter, struct search *search)
{
    int32_t spatial = (int32_t)filter->options->spatial;
    int32_t width = (int32_t)filter->source->width, height = (int32_t)filter->source->height;
    search->left = MAX(search->x - spatial, 0);
    search->top = MAX(search->y - spatial, 0);
    search->window.first = (size_t)search->top * filter->spaced.width + (size_t)search->left;
    search->window.columns = (unsigned)(MIN(search->x + spatial + 1, width) - search->left);
    search->window.rows = (unsigned)(MIN(search->y + spatial + 1, height) - search->top);
    search->sums = (struct window_sums){0};
}

/* Goes to the mean of the window's sums; false if that was the last move. */
static bool search_move(const struct filter *filter, struct search *search)
{
    const struct window_sums *sums = &search->sums;
    if (sums->count == 0)
        return false;
    double per_pixel = 1 / (double)sums->count;
    int32_t x = mean_round(sums->column + sums->count * search->left, per_pixel);
    int32_t y = mean_round(sums->row + sums->count * search->top, per_pixel);
    int32_t steps = abs(x - search->x) + abs(y - search->y);
    search->x = x;
    search->y = y;
    int64_t change = 0, level = filter->source->level;
    for (unsigned p = 0; p < filter->source->count; p++) {
        int32_t colour = mean_round(sums->colour[p], per_pixel);
        int64_t gap = colour - search->window.colour[p];
        change += gap * gap;
        search->window.colour[p] = colour;
    }
    return steps > (change < level * level);
}

/* Searches move in step, so that the processor can overlap their work. */
static void searches_run(const struct filter *filter, struct search *searches, size_t count)
{
    struct search *moving[SEARCHES_IN_STEP];
    for (size_t i = 0; i < count; i++)
        moving[i] = &searches[i];
    for (unsigned move = 0; count && move < filter->options->iterations; move++) {
        for (size_t i = 0; i < count; i++)
            search_aim(filter, moving[i]);
        for (size_t i = 0; i < count; i++)
            filter->kernel(&moving[i]->window, &moving[i]->sums);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            struct search *search = moving[kept] = moving[i];
            kept += search_move(filter, search);
        }
        count = kept;
    }
}

static void row_filter(void *context, unsigned worker, size_t row)
{
    (void)worker;
    const struct filter *filter = context;
    const struct planes *source = filter->source;
    struct search searches[SEARCHES_IN_STEP];
    for (size_t first = 0; first < source->width; first += SEARCHES_IN_STEP) {
        size_t count = MIN(source->width - first, SEARCHES_IN_STEP);
        size_t pixel = row * source->width + first;
        for (size_t i = 0; i < count; i++) {
            searches[i].window =
                (struct pixel_window){.planes = &filter->spaced, .reach = filter->reach};
            searches[i].x = (int32_t)(first + i);
            searches[i].y = (int32_t)row;
            for (unsigned p = 0; p < source->count; p++)
                searches[i].window.colour[p] = source->values[p][pixel + i];
        }
        searches_run(filter, searches, count);
        for (unsigned p = 0; p < source->count; p++)
            for (size_t i = 0; i < count; i++)
                filter->result->values[p][pixel + i] = (uint16_t)searches[i].window.colour[p];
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
