/* The picture filter against a plain reference on every instruction set, and its regions' rules. */
#include <math.h>

#include "base/hash.h"
#include "base/threads.h"
#include "check.h"
#include "image/colour_space.h"
#include "meanshift/segment.h"

/* Patches of a few colours, with noise. */
static struct planes planes_random(uint64_t *seed, size_t width, size_t height)
{
    unsigned level = random_below(seed, 3) ? 1 : 257, full = 255 * level;
    struct planes planes = planes_new(width, height, 1 + (unsigned)random_below(seed, 4), level);
    uint64_t noise = 1 + random_below(seed, 40 * level), patch = 2 + random_below(seed, 12);
    for (unsigned p = 0; p < planes.count; p++)
        for (size_t i = 0; i < width * height; i++) {
            uint64_t base =
                hash_mix(hash_mix(i % width / patch + i / width / patch * 7) % 4 + p) % 3;
            uint64_t value = base * full / 2 + random_below(seed, noise);
            planes.values[p][i] = (uint16_t)MIN(value, full);
        }
    return planes;
}

/* `at` is x, y and the colour. Returns false after the last move. */
static bool reference_move(const struct planes *planes, const struct segment_options *options,
                           long *at)
{
    long sums[2 + PLANES_MAX] = {0}, count = 0, spatial = options->spatial, steps = 0, change = 0;
    double radius = options->range * planes->level;
    for (long y = MAX(at[1] - spatial, 0); y <= at[1] + spatial && y < (long)planes->height; y++)
        for (long x = MAX(at[0] - spatial, 0); x <= at[0] + spatial && x < (long)planes->width;
             x++) {
            long pixel[2 + PLANES_MAX] = {x, y};
            float distance = 0;
            for (unsigned p = 0; p < planes->count; p++) {
                pixel[2 + p] = planes->values[p][(size_t)y * planes->width + (size_t)x];
                distance += (float)(pixel[2 + p] - at[2 + p]) * (float)(pixel[2 + p] - at[2 + p]);
            }
            if (distance > (float)(radius * radius))
                continue;
            count++;
            for (unsigned i = 0; i < COUNT_OF(sums); i++)
                sums[i] += pixel[i];
        }
    for (unsigned i = 0; count && i < COUNT_OF(sums); i++) {
        long mean = lrint((double)sums[i] * (1 / (double)count));
        steps += i < 2 ? labs(mean - at[i]) : 0;
        change += i < 2 ? 0 : (mean - at[i]) * (mean - at[i]);
        at[i] = mean;
    }
    return steps > 1 || (steps == 1 && change >= (long)planes->level * planes->level);
}

static void filter_check(const struct planes *source, struct segment_options options,
                         uint64_t *seed)
{
    for (options.isa = 0; options.isa <= segment_best_isa(); options.isa++) {
        struct planes filtered = segment_filter(source, &options);
        for (int trial = 0; trial < 150; trial++) {
            size_t i = random_below(seed, source->width * source->height);
            long at[2 + PLANES_MAX] = {(long)(i % source->width), (long)(i / source->width)};
            for (unsigned p = 0; p < source->count; p++)
                at[2 + p] = source->values[p][i];
            for (unsigned move = 0; move < options.iterations; move++)
                if (!reference_move(source, &options, at))
                    break;
            for (unsigned p = 0; p < source->count; p++)
                CHECK(filtered.values[p][i] == at[2 + p], "set %d, pixel %zu: %d, not %ld",
                      options.isa, i, filtered.values[p][i], at[2 + p]);
        }
        planes_free(&filtered);
    }
}

/* Marks the pixels that are joined to one by their sides and their label, and counts them. */
static size_t flood(const struct planes *planes, const uint32_t *labels, bool *seen, size_t start)
{
    size_t width = planes->width, pixels = width * planes->height, count = 1;
    size_t *queue = memory_new(pixels, sizeof *queue);
    seen[queue[0] = start] = true;
    for (size_t i = 0; i < count; i++) {
        size_t at = queue[i];
        size_t sides[] = {at % width ? at - 1 : at, (at + 1) % width ? at + 1 : at, at - width,
                          at + width};
        for (size_t s = 0; s < COUNT_OF(sides); s++)
            if (sides[s] < pixels && !seen[sides[s]] && labels[sides[s]] == labels[start])
                seen[queue[count++] = sides[s]] = true;
    }
    free(queue);
    return count;
}

static void regions_check(const struct planes *planes, const struct segment_options *options)
{
    size_t pixels = planes->width * planes->height, count = 0;
    uint32_t *labels = segment_label(planes, options, &count);
    size_t *areas = memory_new(count, sizeof *areas);
    bool *seen = memory_new(pixels, sizeof *seen);
    for (size_t i = 0; i < pixels; i++) {
        CHECK(labels[i] < count, "label %u of %zu", labels[i], count);
        CHECK(seen[i] || areas[labels[i]] == 0, "region %u is in pieces", labels[i]);
        if (!seen[i])
            areas[labels[i]] = flood(planes, labels, seen, i);
    }
    for (size_t i = 0; i < count; i++) {
        CHECK(areas[i] >= MAX(MIN(options->min_area, pixels), 1), "an area of %zu", areas[i]);
        CHECK(i == 0 || areas[i] <= areas[i - 1], "region %zu is out of order", i);
    }
    free(seen);
    free(areas);
    free(labels);
}

static void lab_check(uint64_t *seed)
{
    struct image image = {4096, 16, 3, 1, NULL};
    struct error error;
    CHECK(image_allocate(&image, &error) == 0, "%s", error.text);
    for (size_t i = 0; i < 3 * image_pixels(&image); i++)
        image.bytes[i] = (uint8_t)(i < 24 ? 255 * (i / 3 >> i % 3 & 1) : random_next(seed));
    struct image back = image_convert(&image, 3, 1);
    struct planes lab = planes_from_image(&image, SPACE_LAB);
    double steps = lab.level * 2.55, red[] = {53.24, 80.09, 67.20};
    for (unsigned p = 0; p < 3; p++)
        CHECK(fabs((lab.values[p][1] - (p ? lab.values[p][0] : 0)) / steps - red[p]) < 0.01,
              "coordinate %u of red", p);
    memset(back.bytes, 0, 3 * image_pixels(&back));
    planes_to_image(&lab, SPACE_LAB, &back);
    CHECK(memcmp(image.bytes, back.bytes, 3 * image_pixels(&image)) == 0, "a colour changed");
    planes_free(&lab);
    image_free(&image);
    image_free(&back);
}

int main(void)
{
    uint64_t seed = 1;
    threads_set_count(3);
    for (int trial = 0; trial < 80; trial++) {
        /* Some windows are as tall as 16-bit sums allow, and some taller. */
        bool tall = trial % 10 == 0;
        struct planes planes = planes_random(&seed, 1 + random_below(&seed, tall ? 6 : 150),
                                             tall ? 300 : 1 + random_below(&seed, 30));
        struct segment_options options = {.spatial = tall ? 63 + trial % 20 * 8U
                                                          : 1 + (unsigned)random_below(&seed, 20),
                                          .range = random_unit(&seed) * (trial % 5 ? 40 : 400),
                                          .iterations = (unsigned)random_below(&seed, 8),
                                          .min_area = random_below(&seed, 60)};
        filter_check(&planes, options, &seed);
        regions_check(&planes, &options);
        planes_free(&planes);
    }
    lab_check(&seed);
    return 0;
}
