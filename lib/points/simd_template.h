/*
 * The source of the loops in simd.h. simd.c includes it once for each instruction set, with
 * WIDTH the doubles in a register, NAMED giving each name a suffix, TARGET the functions'
 * attribute and ROOT a vector's square root. Lanes beyond WIDTH are done in further passes.
 */
#define vector NAMED(vector)
#define mask NAMED(mask)
#define words NAMED(words)
#define INLINE static inline __attribute__((always_inline)) TARGET

typedef double vector __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
typedef uint64_t words __attribute__((vector_size(8 * WIDTH)));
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

/* The pulls of the points from `i` on. `any` notes those that are in reach. */
INLINE vector NAMED(pulls)(const struct window *window, enum kernel_shape shape,
                           const struct tree_node *leaf, size_t dimensions, size_t i, mask *any)
{
    const double *weights = leaf->columns + dimensions * leaf->padded + i;
    vector squared = NAMED(distance)(leaf->columns + i, leaf->padded, dimensions, window->centre);
    if (window->has_sharpness)
        squared *= *(const vector *)(weights + leaf->padded);
    mask inside = (mask)(squared <= window->reach_squared);
    vector t = (vector)((mask)squared & inside) * window->inverse_squared;
    *any |= inside;
    return (vector)((mask)NAMED(pull)(shape, t, *(const vector *)weights) & inside);
}

/* With few dimensions all the sums fit in registers, and one pass makes them. */
INLINE void NAMED(add_few)(const struct window *window, enum kernel_shape shape,
                           const struct tree_node *leaf, size_t dimensions)
{
    for (size_t lane = 0; lane < TREE_LANES; lane += WIDTH) {
        vector moments[3] = {{0}}, total = {0};
        mask any = {0};
        for (size_t i = lane; i < leaf->padded; i += TREE_LANES) {
            vector pull = NAMED(pulls)(window, shape, leaf, dimensions, i, &any);
            total += pull;
#pragma GCC unroll 3
            for (size_t j = 0; j < dimensions; j++)
                moments[j] += pull * (*(const vector *)(leaf->columns + j * leaf->padded + i) -
                                      window->anchor[j]);
        }
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++)
            *(vector *)(window->sums[j] + lane) += moments[j];
        *(vector *)(window->sums[dimensions] + lane) += total;
    }
}

INLINE void NAMED(add_many)(const struct window *window, const struct tree_node *leaf)
{
    size_t padded = leaf->padded, dimensions = window->dimensions;
    _Alignas(64) double pulls[TREE_LEAF_MAX];
    mask any = {0};
    for (size_t i = 0; i < padded; i += WIDTH)
        *(vector *)(pulls + i) = NAMED(pulls)(window, window->shape, leaf, dimensions, i, &any);
    int64_t found = 0;
    for (size_t lane = 0; lane < WIDTH; lane++)
        found |= any[lane];
    for (size_t lane = 0; found && lane < TREE_LANES; lane += WIDTH) {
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

INLINE void NAMED(add_shaped)(const struct window *window, const struct tree_node *leaf,
                              size_t dimensions)
{
    if (window->shape == KERNEL_FLAT)
        NAMED(add_few)(window, KERNEL_FLAT, leaf, dimensions);
    else if (window->shape == KERNEL_GAUSSIAN)
        NAMED(add_few)(window, KERNEL_GAUSSIAN, leaf, dimensions);
    else
        NAMED(add_few)(window, window->shape, leaf, dimensions);
}

static TARGET void NAMED(add_pulls)(const struct window *window,
                                    const struct tree_node *const *leaves, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (window->dimensions == 2)
            NAMED(add_shaped)(window, leaves[i], 2);
        else if (window->dimensions == 3)
            NAMED(add_shaped)(window, leaves[i], 3);
        else
            NAMED(add_many)(window, leaves[i]);
}

static TARGET void NAMED(distances)(const struct tree_node *leaf, size_t dimensions,
                                    const double *from, double *squared)
{
    for (size_t i = 0; i < leaf->padded; i += WIDTH)
        *(vector *)(squared + i) =
            NAMED(distance)(leaf->columns + i, leaf->padded, dimensions, from);
}

static TARGET void NAMED(quantise)(const struct quantiser *given, const double *coordinates,
                                   size_t count, uint64_t *indexes, uint64_t *offsets)
{
    const struct quantiser quantiser = *given;
    for (size_t i = 0; i < count; i += WIDTH) {
        vector units = *(const vector *)(coordinates + i) * quantiser.per_unit + ROUNDER;
        vector cell = (units - ROUNDER - quantiser.middle) * quantiser.per_cell + ROUNDER;
        vector offset = units - (cell - ROUNDER) * quantiser.cell;
        *(vector *)(indexes + i) = (vector)((words)cell - word_of_double(ROUNDER));
        *(vector *)(offsets + i) = (vector)((words)offset - word_of_double(ROUNDER));
    }
}

/* Every step is exact. From 2^52 widths out, a coordinate is its own mark. */
INLINE vector NAMED(marks)(vector at, int exponent)
{
    double side = exponent & 1 ? 1 : -1;
    vector cells = at * double_of_word((uint64_t)(1023 - exponent) << 52);
    words sign = (words)cells & word_of_double(-0.0);
    vector rounder = (vector)(sign | word_of_double(0x1p52)), nearest = cells + rounder - rounder;
    nearest += (vector)((words)((cells - nearest) * side > 1.0 / 3) & word_of_double(side));
    words near = (words)((vector)((words)cells ^ sign) < 0x1p52);
    vector mark = nearest * double_of_word((uint64_t)(1023 + exponent) << 52);
    return (vector)(((words)mark & near) | ((words)at & ~near)) + 0.0;
}

static TARGET void NAMED(mark)(const double *coordinates, size_t count, int exponent,
                               uint64_t *marks)
{
    for (size_t i = 0; i < count; i += WIDTH)
        *(vector *)(marks + i) = NAMED(marks)(*(const vector *)(coordinates + i), exponent);
}

/* Adds a term to a sum, and returns the rounding error (Knuth's two-sum). */
INLINE vector NAMED(add_rounded)(double *sum, vector term)
{
    vector before = *(vector *)sum, after = before + term, taken = after - before;
    *(vector *)sum = after;
    return (before - (after - taken)) + (term - taken);
}

static TARGET bool NAMED(accumulate)(const double *terms, size_t count, double *highs, double *lows,
                                     double *rests)
{
    mask any = {0};
    for (size_t i = 0; i < count; i += WIDTH) {
        vector error = NAMED(add_rounded)(highs + i, *(const vector *)(terms + i));
        vector rest = *(vector *)(rests + i) = NAMED(add_rounded)(lows + i, error);
        any |= (mask)(rest != 0);
    }
    int64_t found = 0;
    for (size_t lane = 0; lane < WIDTH; lane++)
        found |= any[lane];
    return found;
}

#undef vector
#undef words
#undef mask
#undef INLINE
#undef WIDTH
#undef NAMED
#undef TARGET
#undef ROOT
