/* The kernels: how a point's pull falls with its distance r, for a bandwidth H. */
#pragma once

enum kernel_shape {
    KERNEL_GAUSSIAN,   /* exp(-r^2 / 2 H^2), up to 4 H */
    KERNEL_FLAT,       /* 1, up to H */
    KERNEL_QUADRATIC,  /* 1 - r^2 / H^2 */
    KERNEL_TRIANGULAR, /* 1 - r / H */
};

struct kernel {
    enum kernel_shape shape;
    double bandwidth;
};

/* The greatest distance at which a point pulls. */
static inline double kernel_reach(struct kernel kernel)
{
    return kernel.shape == KERNEL_GAUSSIAN ? 4 * kernel.bandwidth : kernel.bandwidth;
}

/* The sigma of a Gaussian that smooths about as much. */
static inline double kernel_spread(struct kernel kernel)
{
    return kernel.shape == KERNEL_GAUSSIAN ? kernel.bandwidth : kernel.bandwidth / 2;
}

/* Searches that end no further apart than this have found the same peak. */
static inline double kernel_resolution(struct kernel kernel)
{
    return kernel.shape == KERNEL_GAUSSIAN ? kernel.bandwidth / 4 : kernel.bandwidth;
}
