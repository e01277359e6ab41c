/* What is made from a picture's regions: a table, a picture of flat colours, and a label image. */
#pragma once

#include "image/image.h"
#include "table/builder.h"

struct region {
    uint64_t area, x_sum, y_sum, alpha_sum;
    uint64_t colour_sums[3]; /* each sample times its alpha */
    uint32_t left, top, right, bottom;
};

struct region_map {
    const uint32_t *labels; /* a region's number for each pixel */
    struct region *regions;
    size_t count;
};

/* Measures `count` regions of the image; the caller frees map.regions. */
struct region_map regions_measure(const struct image *image, const uint32_t *labels, size_t count);

/* region,area,x,y,red,green,blue,alpha,left,top,width,height, with colours from 0 to 255. */
struct builder *regions_table(const struct region_map *map, const struct image *image);

/* Gives each pixel the mean colour of its region. Its alpha stays. */
void regions_paint(const struct region_map *map, struct image *image);

/* Draws the borders between regions over the picture, in black, or in white where it is dark. */
void regions_outline(const struct region_map *map, struct image *image);

/* The numbers as 16-bit grey, or if there are more than that holds, as the three bytes of RGB. */
int regions_label_image(const struct region_map *map, const struct image *image,
                        struct image *labels, struct error *error);
