/* Mean shift on a picture: filtering in position and colour, and the regions that it leaves. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PLANES_MAX = 4, SEGMENT_SPATIAL_MAX = 255 };

/* A picture as one plane for each coordinate of its colours, in which distance is Euclidean. */
struct planes {
    size_t width, height;
    unsigned count;
    unsigned level; /* steps in 1/255 of the way from black to white; with 1, values are bytes */
    uint16_t *values[PLANES_MAX];
};

/* Planes of zeros, with room after each for a vector that begins at its last pixel. */
struct planes planes_new(size_t width, size_t height, unsigned count, unsigned level);
void planes_free(struct planes *planes);

/* Every instruction set gives the same result. */
enum segment_isa { SEGMENT_PORTABLE, SEGMENT_AVX2, SEGMENT_AVX512 };

/* The best instruction set that this processor has. */
enum segment_isa segment_best_isa(void);

struct segment_options {
    unsigned spatial;    /* a window reaches so many pixels to each side, */
    double range;        /* and holds the colours within so many levels */
    unsigned iterations; /* the most moves from one pixel */
    size_t min_area;
    enum segment_isa isa;
    void (*progress)(size_t row, size_t rows); /* may be NULL; called from any thread */
};

/*
 * Gives each pixel the colour at which its window stops. A move goes to the mean position and
 * colour, rounded half to even. It is the last if it stays on its pixel, or if it goes to the next
 * one in a row or column and keeps its colour to less than a level.
 */
struct planes segment_filter(const struct planes *source, const struct segment_options *options);

/*
 * A region number for each pixel of a filtered picture. Regions are connected through the sides
 * of pixels, and are numbered from 0 by falling area, then by their first pixel.
 */
uint32_t *segment_label(const struct planes *filtered, const struct segment_options *options,
                        size_t *region_count);
