/*
 * The kernels of the picture filter. Each goes down a strip of the window with a column in each
 * lane, and leaves out the lanes past the window's edge only when it adds the lanes up.
 */
#include "meanshift/segment_window.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define PORTABLE
#define UNROLLED _Pragma("GCC unroll 4")

#if defined __clang__ || __GNUC__ >= 9
#define CONVERT(to, from) ((to) = __builtin_convertvector(from, __typeof__(to)))
#else
#define CONVERT(to, from)                                                                          \
    do {                                                                                           \
        __typeof__((to)[0]) converted[sizeof(to) / sizeof((to)[0])];                               \
        for (size_t lane = 0; lane < sizeof converted / sizeof *converted; lane++)                 \
            converted[lane] = (from)[lane];                                                        \
        memcpy(&(to), converted, sizeof converted);                                                \
    } while (0)
#endif

/* Defines a kernel in which the strip's code is compiled for each number of planes. */
#define KERNEL(isa, name, strip_sum, lanes)                                                        \
    isa static void name(const struct pixel_window *window, struct window_sums *sums)              \
    {                                                                                              \
        for (unsigned left = 0; left < window->columns; left += (lanes)) {                         \
            if (window->planes->count == 3)                                                        \
                strip_sum(window, left, 3, sums);                                                  \
            else if (window->planes->count == 1)                                                   \
                strip_sum(window, left, 1, sums);                                                  \
            else if (window->planes->count == 2)                                                   \
                strip_sum(window, left, 2, sums);                                                  \
            else                                                                                   \
                strip_sum(window, left, 4, sums);                                                  \
        }                                                                                          \
    }

/*
 * A running total of the counts weighs each row by how many are left, itself among them, which
 * saves a multiplication for every row. This turns that total into the sum of the rows' numbers.
 */
INLINE void rows_add(const struct pixel_window *window, int64_t count, int64_t running,
                     struct window_sums *sums)
{
    sums->count += count;
    sums->row += count * window->rows - running;
}

/* The general kernel, for any values and window size, in the compiler's own vectors. */
#define WIDE_STRIP(isa, name, lanes)                                                               \
    isa INLINE void name(const struct pixel_window *window, unsigned left, unsigned planes,        \
                         struct window_sums *sums)                                                 \
    {                                                                                              \
        typedef uint16_t stored __attribute__((vector_size(2 * (lanes))));                         \
        typedef int32_t ints __attribute__((vector_size(4 * (lanes))));                            \
        typedef float floats __attribute__((vector_size(4 * (lanes))));                            \
        ints count = {0}, running = {0}, total[PLANES_MAX] = {{0}}, value[PLANES_MAX];             \
        size_t at = window->first + left;                                                          \
        for (unsigned row = 0; row < window->rows; row++, at += window->planes->width) {           \
            floats distance = {0};                                                                 \
            UNROLLED                                                                               \
            for (unsigned p = 0; p < planes; p++) {                                                \
                stored loaded;                                                                     \
                memcpy(&loaded, window->planes->values[p] + at, sizeof loaded);                    \
                CONVERT(value[p], loaded);                                                         \
                floats gap;                                                                        \
                CONVERT(gap, value[p] - window->colour[p]);                                        \
                distance += gap * gap;                                                             \
            }                                                                                      \
            ints near = distance <= window->reach;                                                 \
            UNROLLED                                                                               \
            for (unsigned p = 0; p < planes; p++)                                                  \
                total[p] += value[p] & near;                                                       \
            count -= near;                                                                         \
            running += count;                                                                      \
        }                                                                                          \
        for (unsigned lane = 0; lane < (lanes) && left + lane < window->columns; lane++) {         \
            rows_add(window, count[lane], running[lane], sums);                                    \
            sums->column += (int64_t)count[lane] * (left + lane);                                  \
            UNROLLED                                                                               \
            for (unsigned p = 0; p < planes; p++)                                                  \
                sums->colour[p] += total[p][lane];                                                 \
        }                                                                                          \
    }

WIDE_STRIP(PORTABLE, strip_wide_portable, 4)
KERNEL(PORTABLE, sum_wide_portable, strip_wide_portable, 4)

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx512bw")))

/*
 * The narrow kernels hold bytes in 16-bit lanes: a square fits unsigned, and the sum of so many
 * rows fits signed.
 */
enum { NARROW_SIDE_MAX = 128 };

static const int16_t lane_numbers[WINDOW_LANES_MAX] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                       11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                       22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

WIDE_STRIP(AVX2, strip_wide_avx2, 8)
KERNEL(AVX2, sum_wide_avx2, strip_wide_avx2, 8)

/* Ends a narrow strip. `ones` is 1 in the lanes inside the window, and `columns` their numbers. */
#define LANES_ADD(dot, columns)                                                                    \
    do {                                                                                           \
        rows_add(window, dot(count, ones), dot(running, ones), sums);                              \
        sums->column += dot(count, columns);                                                       \
        UNROLLED                                                                                   \
        for (unsigned p = 0; p < planes; p++)                                                      \
            sums->colour[p] += dot(total[p], ones);                                                \
    } while (0)

/* The sum of the products of the lanes. */
AVX2 INLINE int dot_avx2(__m256i a, __m256i b)
{
    __m256i pairs = _mm256_madd_epi16(a, b);
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
    sum = _mm_add_epi32(sum, _mm_srli_si128(sum, 8));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_epi64(sum, 32)));
}

AVX2 INLINE void strip_narrow_avx2(const struct pixel_window *window, unsigned left,
                                   unsigned planes, struct window_sums *sums)
{
    const __m256i zero = {0}, reach = _mm256_set1_epi16((short)(uint16_t)window->reach);
    __m256i count = zero, running = zero, total[PLANES_MAX] = {{0}}, value[PLANES_MAX];
    size_t at = window->first + left;
    for (unsigned row = 0; row < window->rows; row++, at += window->planes->width) {
        __m256i distance = zero;
        UNROLLED
        for (unsigned p = 0; p < planes; p++) {
            value[p] = _mm256_loadu_si256((const void *)(window->planes->values[p] + at));
            __m256i gap = _mm256_sub_epi16(value[p], _mm256_set1_epi16((short)window->colour[p]));
            __m256i square = _mm256_mullo_epi16(gap, gap);
            distance = p ? _mm256_adds_epu16(distance, square) : square;
        }
        __m256i near = _mm256_cmpeq_epi16(_mm256_subs_epu16(distance, reach), zero);
        UNROLLED
        for (unsigned p = 0; p < planes; p++)
            total[p] = _mm256_add_epi16(total[p], _mm256_and_si256(value[p], near));
        count = _mm256_sub_epi16(count, near);
        running = _mm256_add_epi16(running, count);
    }
    __m256i column = _mm256_add_epi16(_mm256_loadu_si256((const void *)lane_numbers),
                                      _mm256_set1_epi16((short)left));
    __m256i inside = _mm256_cmpgt_epi16(_mm256_set1_epi16((short)window->columns), column);
    __m256i ones = _mm256_abs_epi16(inside);
    LANES_ADD(dot_avx2, _mm256_and_si256(column, inside));
}

KERNEL(AVX2, sum_narrow_avx2, strip_narrow_avx2, 16)

AVX512 INLINE int dot_avx512(__m512i a, __m512i b)
{
    return _mm512_reduce_add_epi32(_mm512_madd_epi16(a, b));
}

AVX512 INLINE void strip_narrow_avx512(const struct pixel_window *window, unsigned left,
                                       unsigned planes, struct window_sums *sums)
{
    const __m512i zero = {0}, one = _mm512_set1_epi16(1);
    const __m512i reach = _mm512_set1_epi16((short)(uint16_t)window->reach);
    __m512i count = zero, running = zero, total[PLANES_MAX] = {{0}}, value[PLANES_MAX];
    size_t at = window->first + left;
    for (unsigned row = 0; row < window->rows; row++, at += window->planes->width) {
        __m512i distance = zero;
        UNROLLED
        for (unsigned p = 0; p < planes; p++) {
            value[p] = _mm512_loadu_si512(window->planes->values[p] + at);
            __m512i gap = _mm512_sub_epi16(value[p], _mm512_set1_epi16((short)window->colour[p]));
            __m512i square = _mm512_mullo_epi16(gap, gap);
            distance = p ? _mm512_adds_epu16(distance, square) : square;
        }
        __mmask32 near = _mm512_cmple_epu16_mask(distance, reach);
        UNROLLED
        for (unsigned p = 0; p < planes; p++)
            total[p] = _mm512_mask_add_epi16(total[p], near, total[p], value[p]);
        count = _mm512_mask_add_epi16(count, near, count, one);
        running = _mm512_add_epi16(running, count);
    }
    __m512i column =
        _mm512_add_epi16(_mm512_loadu_si512(lane_numbers), _mm512_set1_epi16((short)left));
    __mmask32 inside = _mm512_cmplt_epu16_mask(column, _mm512_set1_epi16((short)window->columns));
    __m512i ones = _mm512_maskz_mov_epi16(inside, one);
    LANES_ADD(dot_avx512, _mm512_maskz_mov_epi16(inside, column));
}

KERNEL(AVX512, sum_narrow_avx512, strip_narrow_avx512, 32)

enum segment_isa segment_best_isa(void)
{
    if (__builtin_cpu_supports("avx512bw"))
        return SEGMENT_AVX512;
    return __builtin_cpu_supports("avx2") ? SEGMENT_AVX2 : SEGMENT_PORTABLE;
}

window_kernel *window_kernel_choose(const struct planes *planes, unsigned side, float reach,
                                    enum segment_isa isa)
{
    if (isa == SEGMENT_PORTABLE)
        return sum_wide_portable;
    if (planes->level > 1 || side > NARROW_SIDE_MAX || reach >= UINT16_MAX)
        return sum_wide_avx2;
    return isa == SEGMENT_AVX512 && side > 16 ? sum_narrow_avx512 : sum_narrow_avx2;
}

#else

enum segment_isa segment_best_isa(void)
{
    return SEGMENT_PORTABLE;
}

window_kernel *window_kernel_choose(const struct planes *planes, unsigned side, float reach,
                                    enum segment_isa isa)
{
    (void)planes, (void)side, (void)reach, (void)isa;
    return sum_wide_portable;
}

#endif
