/* What is made from a picture's regions: a table, a picture of flat colours, and a label image. */
#include "image/regions.h"

#include <math.h>

enum { GREY_LABELS = 1 << 16, COLOUR_LABELS = 1 << 24 };

static void region_add(struct region *region, const struct image *image, uint32_t x, uint32_t y)
{
    size_t pixel = y * image->width + x;
    if (region->area++ == 0) {
        region->left = x;
        region->top = y;
    }
    region->left = MIN(region->left, x);
    region->right = MAX(region->right, x);
    region->bottom = y;
    region->x_sum += x;
    region->y_sum += y;
    uint64_t alpha = image_alpha(image, pixel);
    region->alpha_sum += alpha;
    for (unsigned c = 0; c < image_colours(image); c++)
        region->colour_sums[c] += alpha * image_get(image, pixel, c);
}

struct region_map regions_measure(const struct image *image, const uint32_t *labels, size_t count)
{
    struct region_map map = {labels, memory_new(count, sizeof(struct region)), count};
    for (uint32_t y = 0; y < image->height; y++)
        for (uint32_t x = 0; x < image->width; x++)
            region_add(&map.regions[*labels++], image, x, y);
    return map;
}

static double region_colour(const struct region *region, unsigned channel)
{
    return region->alpha_sum ? (double)region->colour_sums[channel] / (double)region->alpha_sum : 0;
}

struct builder *regions_table(const struct region_map *map, const struct image *image)
{
    static const struct field fields[] = {
        {"region", COLUMN_INT}, {"area", COLUMN_INT},    {"x", COLUMN_FLOAT},
        {"y", COLUMN_FLOAT},    {"red", COLUMN_FLOAT},   {"green", COLUMN_FLOAT},
        {"blue", COLUMN_FLOAT}, {"alpha", COLUMN_FLOAT}, {"left", COLUMN_INT},
        {"top", COLUMN_INT},    {"width", COLUMN_INT},   {"height", COLUMN_INT}};
    struct builder *rows = builder_new(&(struct table){"regions", COUNT_OF(fields), fields});
    double level = image_full(image) / 255.0;
    for (size_t i = 0; i < map->count; i++) {
        const struct region *region = &map->regions[i];
        double area = (double)region->area;
        size_t column = 0;
        builder_int(rows, column++, (int64_t)i);
        builder_int(rows, column++, (int64_t)region->area);
        builder_float(rows, column++, (double)region->x_sum / area);
        builder_float(rows, column++, (double)region->y_sum / area);
        for (unsigned c = 0; c < 3; c++)
            builder_float(rows, column++, region_colour(region, c % image_colours(image)) / level);
        builder_float(rows, column++, (double)region->alpha_sum / area / level);
        builder_int(rows, column++, region->left);
        builder_int(rows, column++, region->top);
        builder_int(rows, column++, region->right - region->left + 1);
        builder_int(rows, column, region->bottom - region->top + 1);
    }
    return rows;
}

void regions_paint(const struct region_map *map, struct image *image)
{
    for (size_t pixel = 0; pixel < image_pixels(image); pixel++)
        for (unsigned c = 0; c < image_colours(image); c++)
            image_set(image, pixel, c,
                      (unsigned)lrint(region_colour(&map->regions[map->labels[pixel]], c)));
}

void regions_outline(const struct region_map *map, struct image *image)
{
    size_t width = image->width, count = image_pixels(image);
    for (size_t pixel = 0; pixel < count; pixel++) {
        uint32_t own = map->labels[pixel];
        if ((pixel % width + 1 == width || map->labels[pixel + 1] == own) &&
            (pixel + width >= count || map->labels[pixel + width] == own))
            continue;
        double brightest = 0;
        for (unsigned c = 0; c < image_colours(image); c++)
            brightest = fmax(brightest, region_colour(&map->regions[own], c));
        for (unsigned c = 0; c < image_colours(image); c++)
            image_set(image, pixel, c, brightest < image_full(image) / 3.0 ? image_full(image) : 0);
    }
}

int regions_label_image(const struct region_map *map, const struct image *image,
                        struct image *labels, struct error *error)
{
    if (map->count > COLOUR_LABELS)
        return error_set(error, "%zu regions are more than the %d that a label image holds",
                         map->count, COLOUR_LABELS);
    bool grey = map->count <= GREY_LABELS;
    *labels = (struct image){image->width, image->height, grey ? 1 : 3, grey ? 2 : 1, NULL};
    if (image_allocate(labels, error) < 0)
        return -1;
    for (size_t pixel = 0; pixel < image_pixels(image); pixel++)
        for (unsigned c = 0; c < labels->channels; c++)
            image_set(labels, pixel, c,
                      map->labels[pixel] >> 8 * (labels->channels - 1 - c) & image_full(labels));
    return 0;
}
