/*
 * The source of the loops in lanes.h. lanes.c includes it once for each instruction set, with
 * WIDTH the doubles in a register, NAMED giving each name a suffix, TARGET the functions'
 * attribute and ROOT a vector's square root. Lanes beyond WIDTH are done in further passes.
 */
#define vector NAMED(vector)
#define mask NAMED(mask)
#define INLINE static inline __attribute__((always_inline)) TARGET

typedef double vector __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
typedef int64_t mask __attribute__((vector_size(8 * WIDTH)));

INLINE vector NAMED(distance)(const double *column, size_t padded, size_t dimensions,
                              const double *from)
{
    vector difference = *(const vector *)column - from[0], sum = difference * difference;
#pragma GCC unroll 4
    for (size_t j = 1; j < dimensions; j++) {
        difference = *(const vector *)(column + j * padded) - from[j];
        sum += difference * difference;
    }
    return sum;
}

/* exp(-t / 2) for t up to 16, within 2e-8: the series for exp(-t / 64), squared five times. */
INLINE vector NAMED(bell)(vector t)
{
    vector x = t * (-1.0 / 64), square = x * x;
    vector y = (1 + x) + square * ((0.5 + x * (1.0 / 6)) + square * (1.0 / 24 + x * (1.0 / 120)));
    y *= y;
    y *= y;
    y *= y;
    y *= y;
    return y * y;
}

INLINE vector NAMED(pull)(enum kernel_shape shape, vector t, vector weight)
{
    if (shape == KERNEL_GAUSSIAN)
        return weight * NAMED(bell)(t);
    if (shape == KERNEL_QUADRATIC)
        return weight * (1 - t);
    if (shape == KERNEL_TRIANGULAR)
        return weight * (1 - (vector)ROOT(t));
    return weight;
}

/* Fills in each point's pull, and says whether any is in reach. */
INLINE bool NAMED(pulls)(const struct window *window, const struct tree_node *leaf,
                         size_t dimensions, double *restrict pulls)
{
    size_t padded = leaf->padded;
    const double *weights = leaf->columns + dimensions * padded;
    mask any = {0};
    for (size_t i = 0; i < padded; i += WIDTH) {
        vector squared = NAMED(distance)(leaf->columns + i, padded, dimensions, window->centre);
        if (window->has_sharpness)
            squared *= *(const vector *)(weights + padded + i);
        mask inside = (mask)(squared <= window->reach_squared);
        vector t = (vector)((mask)squared & inside) * window->inverse_squared;
        vector pull = NAMED(pull)(window->shape, t, *(const vector *)(weights + i));
        *(vector *)(pulls + i) = (vector)((mask)pull & inside);
        any |= inside;
    }
    int64_t found = 0;
    for (size_t lane = 0; lane < WIDTH; lane++)
        found |= any[lane];
    return found != 0;
}

INLINE void NAMED(add)(const struct window *window, const struct tree_node *leaf, size_t dimensions)
{
    _Alignas(64) double pulls[TREE_LEAF_MOST];
    if (!NAMED(pulls)(window, leaf, dimensions, pulls))
        return;
    size_t padded = leaf->padded;
    for (size_t lane = 0; lane < TREE_LANES; lane += WIDTH) {
        for (size_t j = 0; j < dimensions; j++) {
            const double *column = leaf->columns + j * padded;
            vector moment = {0};
            for (size_t i = lane; i < padded; i += TREE_LANES)
                moment += *(const vector *)(pulls + i) *
                          (*(const vector *)(column + i) - window->anchor[j]);
            *(vector *)(window->sums[j] + lane) += moment;
        }
        vector total = {0};
        for (size_t i = lane; i < padded; i += TREE_LANES)
            total += *(const vector *)(pulls + i);
        *(vector *)(window->sums[dimensions] + lane) += total;
    }
}

static TARGET void NAMED(add_pulls)(const struct window *window, const struct tree_node *leaf)
{
    if (window->dimensions == 2)
        NAMED(add)(window, leaf, 2);
    else if (window->dimensions == 3)
        NAMED(add)(window, leaf, 3);
    else
        NAMED(add)(window, leaf, window->dimensions);
}

static TARGET void NAMED(distances)(const struct tree_node *leaf, size_t dimensions,
                                    const double *from, double *squared)
{
    for (size_t i = 0; i < leaf->padded; i += WIDTH)
        *(vector *)(squared + i) =
            NAMED(distance)(leaf->columns + i, leaf->padded, dimensions, from);
}

#undef vector
#undef mask
#undef INLINE
#undef WIDTH
#undef NAMED
#undef TARGET
#undef ROOT
