/* Counting different values. With 2^16 registers the standard error is 1.04 / 256, or 0.41%. */
#include "reduce/distinct.h"

#include <math.h>

#include "reduce/spill.h"

/* A register holds the most leading zeros, plus one, that its hashes had after the index. */
enum { INDEX_BITS = 16, REGISTERS = 1 << INDEX_BITS, REGISTER_MAX = 64 - INDEX_BITS + 1 };

static void register_raise(uint8_t *registers, uint64_t hash)
{
    int level = __builtin_clzll(hash << INDEX_BITS | 1U << (INDEX_BITS - 1)) + 1;
    uint8_t *held = &registers[hash >> (64 - INDEX_BITS)];
    *held = (uint8_t)MAX(*held, level);
}

static void registers_begin(struct distinct *distinct)
{
    distinct->registers = memory_new(REGISTERS, 1);
    cell_bytes_allocated += REGISTERS;
    for (size_t i = 0; i < distinct->hashes.slot_count; i++)
        if (distinct->hashes.entries[i].count)
            register_raise(distinct->registers, (uint64_t)distinct->hashes.entries[i].key);
    counter_map_release(&distinct->hashes);
}

static void distinct_add_hash(struct distinct *distinct, uint64_t hash)
{
    if (distinct->registers) {
        register_raise(distinct->registers, hash);
        return;
    }
    counter_map_add(&distinct->hashes, (int64_t)hash, 1);
    if (distinct->hashes.size > DISTINCT_EXACT_MAX)
        registers_begin(distinct);
}

static void distinct_add(void *cell, struct span text)
{
    distinct_add_hash(cell, hash_bytes(text.data, text.length));
}

/* x + the sum of x^(2^k) * 2^(k - 1) over k >= 1, for x under 1. */
static double empty_register_term(double x)
{
    double sum = x, before = -1, weight = 1;
    while (sum != before) {
        before = sum;
        x *= x;
        sum += x * weight;
        weight *= 2;
    }
    return sum;
}

/*
 * Otmar Ertl's improved estimator, which is unbiased for small counts too. Its term for full
 * registers is left out: it matters only near 2^64 values.
 */
int64_t distinct_count(const struct distinct *distinct)
{
    if (!distinct->registers)
        return distinct->hashes.size;
    uint32_t with_level[REGISTER_MAX + 1] = {0};
    for (size_t i = 0; i < REGISTERS; i++)
        with_level[MIN(distinct->registers[i], REGISTER_MAX)]++;
    double sum = 0;
    for (int level = REGISTER_MAX; level > 0; level--)
        sum = (sum + with_level[level]) / 2;
    sum += REGISTERS * empty_register_term((double)with_level[0] / REGISTERS);
    double estimate = (double)REGISTERS * REGISTERS / (2 * M_LN2) / sum;
    return (int64_t)MIN(MAX(round(estimate), DISTINCT_EXACT_MAX + 1), 0x1p62);
}

static void distinct_encode(void *cell, struct buffer *out)
{
    struct distinct *distinct = cell;
    buffer_put_varint(out, distinct->registers ? REGISTERS : distinct->hashes.size);
    if (distinct->registers)
        buffer_put(out, distinct->registers, REGISTERS);
    counter_map_sort(&distinct->hashes);
    for (size_t i = 0; i < distinct->hashes.size; i++)
        buffer_put_u64(out, (uint64_t)distinct->hashes.entries[i].key);
}

static int distinct_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    struct distinct *distinct = cell;
    size_t count = cursor_count(cursor);
    if (count != REGISTERS) {
        for (; count > 0 && !cursor->failed; count--)
            distinct_add_hash(distinct, cursor_u64(cursor));
        return 0;
    }
    struct span levels = cursor_take(cursor, REGISTERS);
    if (!distinct->registers)
        registers_begin(distinct);
    uint8_t *registers = distinct->registers;
    for (size_t i = 0; i < levels.length; i++)
        registers[i] = MAX(registers[i], (uint8_t)levels.data[i]);
    return 0;
}

static void distinct_release(void *cell)
{
    struct distinct *distinct = cell;
    counter_map_release(&distinct->hashes);
    free(distinct->registers);
}

const struct aggregate distinct_aggregate = {.size = sizeof(struct distinct),
                                             .add_text = distinct_add,
                                             .encode = distinct_encode,
                                             .merge = distinct_merge,
                                             .release = distinct_release};
