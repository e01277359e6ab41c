/* The kernels of the picture filter: sums over the pixels of a window that are near in colour. */
#ifndef CLUSTER_SEGMENT_WINDOW_H
#define CLUSTER_SEGMENT_WINDOW_H

#include "cluster/segment.h"

/* No kernel reads more values at once. */
enum { WINDOW_LANES_MOST = 32 };

struct window {
    const struct planes *planes;
    size_t first; /* the index of its top left pixel */
    unsigned columns, rows;
    int32_t colour[PLANES_MOST];
    float reach; /* the largest squared distance from that colour */
};

/* Columns and rows count from the window's corner. */
struct window_sums {
    int64_t count, column, row, colour[PLANES_MOST];
};

/* Adds to the sums. */
typedef void window_kernel(const struct window *window, struct window_sums *sums);

/* The fastest that suits windows of up to `side` pixels each way. */
window_kernel *window_kernel_choose(const struct planes *planes, unsigned side, float reach,
                                    enum segment_isa isa);

#endif
