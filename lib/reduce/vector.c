/* Sums and extremes of arrays: integers exactly, floats as doubles in the order that they come. */
#include "reduce/vector.h"

#include <math.h>

enum fold { FOLD_SUM, FOLD_MIN, FOLD_MAX };
/* The first three are also how state says what its elements are. */
enum element { ELEMENT_INT64, ELEMENT_INT128, ELEMENT_DOUBLE, ELEMENT_FLOAT };
/* In state, this says instead that the elements came earlier, as a finished value. */
enum { ELEMENTS_IN_VALUES = ELEMENT_DOUBLE + 1 };

static const size_t element_sizes[] = {sizeof(int64_t), sizeof(int128), sizeof(double),
                                       sizeof(float)};

/* Elements that need not be aligned, and the number of arrays that they stand for. */
struct elements {
    enum element type;
    const char *bytes;
    size_t length;
    uint64_t count;
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE int128 integer_at(const char *bytes, enum element type, size_t i)
{
    int64_t narrow;
    int128 wide;
    if (type == ELEMENT_INT64)
        return memcpy(&narrow, bytes + i * sizeof narrow, sizeof narrow), narrow;
    return memcpy(&wide, bytes + i * sizeof wide, sizeof wide), wide;
}

ALWAYS_INLINE double real_at(const char *bytes, enum element type, size_t i)
{
    double wide;
    float narrow;
    if (type == ELEMENT_DOUBLE)
        return memcpy(&wide, bytes + i * sizeof wide, sizeof wide), wide;
    if (type == ELEMENT_FLOAT)
        return memcpy(&narrow, bytes + i * sizeof narrow, sizeof narrow), narrow;
    return (double)integer_at(bytes, type, i);
}

ALWAYS_INLINE void integers_fold(int128 *restrict into, const struct elements from, enum fold fold,
                                 bool is_first)
{
    for (size_t i = 0; i < from.length; i++) {
        int128 value = integer_at(from.bytes, from.type, i);
        if (fold == FOLD_SUM && !is_first)
            into[i] = (int128)((uint128)into[i] + (uint128)value);
        else if (is_first || (fold == FOLD_MIN ? value < into[i] : value > into[i]))
            into[i] = value;
    }
}

/* In eights, which compilers turn into vector instructions. */
static void doubles_add(double *restrict into, const char *restrict bytes, size_t length)
{
    size_t i = 0;
    for (; i + 8 <= length; i += 8)
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++)
            into[i + k] += real_at(bytes, ELEMENT_DOUBLE, i + k);
    for (; i < length; i++)
        into[i] += real_at(bytes, ELEMENT_DOUBLE, i);
}

ALWAYS_INLINE void reals_fold(double *restrict into, const struct elements from, enum fold fold,
                              bool is_first)
{
    for (size_t i = 0; i < from.length; i++) {
        double value = real_at(from.bytes, from.type, i);
        if (fold == FOLD_SUM && !is_first)
            into[i] += value;
        else if (is_first || isnan(value) || (fold == FOLD_MIN ? value < into[i] : value > into[i]))
            into[i] = value;
    }
}

static void vector_widen(void *cell)
{
    struct vector *vector = *(struct vector **)cell;
    if (!vector || !vector->integers)
        return;
    vector->reals = memory_resize(NULL, vector->length, sizeof(double));
    for (size_t i = 0; i < vector->length; i++)
        vector->reals[i] = (double)vector->integers[i];
    free(vector->integers);
    vector->integers = NULL;
}

static struct vector *vector_new(const struct elements *from)
{
    struct vector *vector = memory_new(1, sizeof *vector);
    vector->length = from->length;
    if (from->type <= ELEMENT_INT128)
        vector->integers = memory_resize(NULL, from->length, sizeof(int128));
    else
        vector->reals = memory_resize(NULL, from->length, sizeof(double));
    return vector;
}

/* Inlined, so that each fold has loops of its own. */
ALWAYS_INLINE int vector_fold(struct vector **cell, struct elements from, enum fold fold,
                              struct error *error)
{
    bool is_first = !*cell;
    struct vector *vector = *cell = is_first ? vector_new(&from) : *cell;
    if (vector->length != from.length)
        return error_set(error, "arrays of %zu and of %zu elements cannot be combined",
                         vector->length, from.length);
    if (from.type > ELEMENT_INT128)
        vector_widen(cell);
    vector->count += from.count;
    if (vector->integers)
        integers_fold(vector->integers, from, fold, is_first);
    else if (from.type == ELEMENT_DOUBLE && is_first)
        memcpy(vector->reals, from.bytes, from.length * sizeof(double));
    else if (from.type == ELEMENT_DOUBLE && fold == FOLD_SUM)
        doubles_add(vector->reals, from.bytes, from.length);
    else
        reals_fold(vector->reals, from, fold, is_first);
    return 0;
}

static struct elements column_elements(const struct column *column, size_t row)
{
    enum element type = column->type == COLUMN_INT_ARRAY     ? ELEMENT_INT64
                        : column->type == COLUMN_FLOAT_ARRAY ? ELEMENT_DOUBLE
                                                             : ELEMENT_FLOAT;
    size_t first = column->offsets[row], length = column->offsets[row + 1] - first;
    const char *bytes = length ? (const char *)column->values + first * element_sizes[type] : "";
    return (struct elements){type, bytes, length, 1};
}

/* False if the state has no elements to fold into the vector, or is malformed. */
static bool elements_decode(struct cursor *cursor, struct vector *vector, struct elements *elements)
{
    elements->count = cursor_bounded(cursor, INT64_MAX);
    if (elements->count == 0)
        return false;
    uint64_t type = cursor_bounded(cursor, vector ? ELEMENTS_IN_VALUES : ELEMENT_DOUBLE);
    if (vector && type == ELEMENTS_IN_VALUES) {
        vector->count += elements->count - 1;
        return false;
    }
    elements->type = (enum element)type;
    elements->length = cursor_count(cursor);
    elements->bytes = cursor_take(cursor, elements->length * element_sizes[elements->type]).data;
    return !cursor->failed;
}

bool vector_fits(const struct vector *vector)
{
    uint64_t beyond = 0;
    for (size_t i = 0; i < vector->length; i++)
        beyond |= (uint64_t)(((uint128)vector->integers[i] + (UINT64_C(1) << 63)) >> 64);
    return beyond == 0;
}

void vector_put(const struct vector *vector, struct buffer *out)
{
    if (!vector->integers) {
        buffer_put(out, vector->reals, vector->length * sizeof(double));
        return;
    }
    char *at = buffer_reserve(out, vector->length * sizeof(int64_t));
    const int128 *integers = vector->integers;
    for (size_t i = 0, length = vector->length; i < length; i++)
        memcpy(at + i * sizeof(int64_t), &integers[i], sizeof(int64_t));
    out->length += vector->length * sizeof(int64_t);
}

void vector_put_mean(const struct vector *vector, struct buffer *out)
{
    uint64_t count = MAX(vector->count, 1);
    for (size_t i = 0; i < vector->length; i++)
        buffer_put_double(
            out, vector->integers
                     ? exact_sum_mean(&(struct exact_sum){.window = vector->integers[i]}, count)
                     : vector->reals[i] / (double)count);
}

static bool vector_is_float(const void *cell)
{
    const struct vector *vector = *(struct vector *const *)cell;
    return vector && !vector->integers;
}

static void vector_encode(void *cell, struct buffer *out)
{
    const struct vector *vector = *(struct vector **)cell;
    buffer_put_varint(out, vector ? vector->count : 0);
    if (!vector)
        return;
    enum element type = !vector->integers     ? ELEMENT_DOUBLE
                        : vector_fits(vector) ? ELEMENT_INT64
                                              : ELEMENT_INT128;
    buffer_put_varint(out, type);
    buffer_put_varint(out, vector->length);
    if (type == ELEMENT_INT128)
        buffer_put(out, vector->integers, vector->length * sizeof(int128));
    else
        vector_put(vector, out);
}

void vector_encode_count(void *cell, struct buffer *out)
{
    const struct vector *vector = *(struct vector **)cell;
    buffer_put_varint(out, vector ? vector->count : 0);
    if (vector)
        buffer_put_varint(out, ELEMENTS_IN_VALUES);
}

static void vector_release(void *cell)
{
    struct vector *vector = *(struct vector **)cell;
    if (vector) {
        free(vector->integers);
        free(vector->reals);
        free(vector);
    }
}

#define VECTOR_AGGREGATE(name, fold)                                                               \
    static int name##_add(void *cell, const struct column *column, size_t row,                     \
                          struct error *error)                                                     \
    {                                                                                              \
        return vector_fold(cell, column_elements(column, row), fold, error);                       \
    }                                                                                              \
    static int name##_merge(void *cell, struct cursor *cursor, struct error *error)                \
    {                                                                                              \
        struct elements elements;                                                                  \
        if (!elements_decode(cursor, *(struct vector **)cell, &elements))                          \
            return 0;                                                                              \
        return vector_fold(cell, elements, fold, error);                                           \
    }                                                                                              \
    const struct aggregate name##_aggregate = {.size = sizeof(struct vector *),                    \
                                               .add_array = name##_add,                            \
                                               .is_wide = vector_is_float,                         \
                                               .widen = vector_widen,                              \
                                               .encode = vector_encode,                            \
                                               .merge = name##_merge,                              \
                                               .release = vector_release}

VECTOR_AGGREGATE(vector_sum, FOLD_SUM);
VECTOR_AGGREGATE(vector_min, FOLD_MIN);
VECTOR_AGGREGATE(vector_max, FOLD_MAX);
