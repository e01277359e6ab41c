/* The vector loops for each instruction set, and the choice among them. */
#include "cluster/lanes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define WIDTH 2
#define NAMED(name) name##_portable
#define TARGET
#define ROOT(t) ((vector){sqrt((t)[0]), sqrt((t)[1])})
#include "cluster/lanes_template.h"

#ifdef __x86_64__
#include <immintrin.h>

#define WIDTH 4
#define NAMED(name) name##_avx2
#define TARGET __attribute__((target("avx2")))
#define ROOT(t) _mm256_sqrt_pd(t)
#include "cluster/lanes_template.h"

#define WIDTH 8
#define NAMED(name) name##_avx512
#define TARGET __attribute__((target("avx512f,avx512dq")))
#define ROOT(t) _mm512_sqrt_pd(t)
#include "cluster/lanes_template.h"
#endif

/* Each runs wherever the next does. */
static const struct lanes all[] = {
    {"portable", add_pulls_portable, distances_portable},
#ifdef __x86_64__
    {"avx2", add_pulls_avx2, distances_avx2},
    {"avx512", add_pulls_avx512, distances_avx512},
#endif
};

static const struct lanes *chosen;

static size_t usable_count(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? 3 : 2;
#endif
    return 1;
}

const struct lanes *lanes_current(void)
{
    return chosen ? chosen : &all[usable_count() - 1];
}

int lanes_choose(const char *name, struct error *error)
{
    for (size_t i = 0; i < usable_count(); i++)
        if (strcmp(all[i].name, name) == 0) {
            chosen = &all[i];
            return 0;
        }
    return error_usage(error, "this processor has no vector kernel '%s'; its best is %s", name,
                       lanes_current()->name);
}
