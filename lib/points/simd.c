/* The vector loops for each instruction set, and the choice among them. */
#include "points/simd.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "points/key_table.h"

#define WIDTH 2
#define NAMED(name) name##_portable
#define TARGET
#define ROOT(t) ((vector){sqrt((t)[0]), sqrt((t)[1])})
#include "points/simd_template.h"

#ifdef __x86_64__
#include <immintrin.h>

#define WIDTH 4
#define NAMED(name) name##_avx2
#define TARGET __attribute__((target("avx2")))
#define ROOT(t) _mm256_sqrt_pd(t)
#include "points/simd_template.h"

#define WIDTH 8
#define NAMED(name) name##_avx512
#define TARGET __attribute__((target("avx512f,avx512dq")))
#define ROOT(t) _mm512_sqrt_pd(t)
#include "points/simd_template.h"
#endif

/* In order: a processor that can run one of these can run all before it. */
static const struct simd all[] = {
    {"portable", add_pulls_portable, distances_portable, quantise_portable, mark_portable,
     accumulate_portable},
#ifdef __x86_64__
    {"avx2", add_pulls_avx2, distances_avx2, quantise_avx2, mark_avx2, accumulate_avx2},
    {"avx512", add_pulls_avx512, distances_avx512, quantise_avx512, mark_avx512, accumulate_avx512},
#endif
};

static const struct simd *chosen;

static size_t usable_count(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? 3 : 2;
#endif
    return 1;
}

const struct simd *simd_current(void)
{
    return chosen ? chosen : &all[usable_count() - 1];
}

int simd_choose(const char *name, struct error *error)
{
    for (size_t i = 0; i < usable_count(); i++)
        if (strcmp(all[i].name, name) == 0) {
            chosen = &all[i];
            return 0;
        }
    return error_usage(error, "this processor has no vector kernel '%s'; its best is %s", name,
                       simd_current()->name);
}

int simd_choose_from_environment(struct error *error)
{
    const char *name = getenv("TBON_VECTORS");
    return name && *name && simd_choose(name, error) < 0 ? error_prefix(error, "TBON_VECTORS") : 0;
}
