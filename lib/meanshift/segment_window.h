/* The kernels of the picture filter: sums over the pixels of a window that are near in colour. */
#pragma once

#include "meanshift/segment.h"

/* No kernel reads more values at once. */
enum { WINDOW_LANES_MAX = 32 };

struct pixel_window {
    const struct planes *planes;
    size_t first; /* the index of its top left pixel */
    unsigned columns, rows;
    int32_t colour[PLANES_MAX];
    float reach; /* the largest squared distance from that colour */
};

/* Columns and rows count from the window's corner. */
struct window_sums {
    int64_t count, column, row, colour[PLANES_MAX];
};

/* Adds to the sums. */
typedef void window_kernel(const struct pixel_window *window, struct window_sums *sums);

/* The fastest kernel that suits windows of up to `side` pixels each way. */
window_kernel *window_kernel_choose(const struct planes *planes, unsigned side, float reach,
                                    enum segment_isa isa);
