/*
 * Any bytes as the input of a reducer inside a node. What it answers, passes and hands over must
 * not depend on how they are cut. The first byte picks the reducer, its place and the cuts.
 */
#include "launch/in_node.h"
#include "../unit/check.h"
#include "checksums.h"

static void output_take(void *log, struct span bytes)
{
    buffer_put(log, bytes.data, bytes.length);
}

static void wave_take(void *log, uint64_t number, struct span tables, struct span rows)
{
    buffer_put_u64(log, number);
    output_take(log, tables);
    output_take(log, rows);
}

static void reduce(uint8_t choice, struct span input, size_t step, struct buffer *log)
{
    char ops[][32] = {"sum:v", "count,p50:v,distinct:k", "unique:k,mean:v", "hist:v:2"};
    char groups[] = "-gk", *words[] = {ops[choice & 3], choice & 4 ? groups : NULL, NULL};
    bool is_leaf = choice & 8;
    struct in_node_reducer reducer = {.reduction = plain_reduction_new(words),
                                      .leaf = {"stdin", "host", 0, is_leaf},
                                      .wave_max = 4096,
                                      .owner = log,
                                      .output = output_take,
                                      .pass = is_leaf && (choice & 16) ? wave_take : NULL};
    for (size_t at = 0; at < input.length; at += step)
        in_node_write(&reducer, (struct span){input.data + at, MIN(step, input.length - at)});
    in_node_hand_over(&reducer, log);
    struct plain_reduction *reduction = reducer.reduction;
    in_node_free(&reducer);
    plain_reduction_free(reduction);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (length < 2 || length > 65536)
        return 0;
    char *stream = memory_copy(bytes + 1, length - 1);
    checksums_mend(stream, length - 1);
    struct span input = {stream, length - 1};
    struct buffer whole = {0}, cut = {0};
    reduce(bytes[0], input, input.length, &whole);
    reduce(bytes[0], input, 1 + 37 * (size_t)(bytes[0] >> 5), &cut);
    CHECK(span_equal(buffer_span(&whole), buffer_span(&cut)), "%zu and %zu bytes", whole.length,
          cut.length);
    buffer_free(&whole);
    buffer_free(&cut);
    free(stream);
    return 0;
}
