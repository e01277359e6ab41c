/* Random trees of reducers over given leaves. */
#pragma once

#include <inttypes.h>

#include "base/hash.h"
#include "records/frame.h"
#include "reduce_run.h"

enum { LEAVES_MAX = 9 };

/* The seed of the trial, for messages, and the state of its random numbers. */
static uint64_t seed, dice;

static inline size_t below(size_t bound)
{
    return (size_t)random_below(&dice, bound);
}

struct forest {
    size_t count;
    struct buffer leaves[LEAVES_MAX]; /* what each one writes */
    bool are_named;                   /* leaf 3 has the rank 3 and the host n3 */
};

static inline void forest_free(struct forest *forest)
{
    for (size_t i = 0; i < forest->count; i++)
        buffer_free(&forest->leaves[i]);
}

static inline struct buffer command_run(const struct command *command, const struct buffer *inputs,
                                        size_t count, enum format format)
{
    struct buffer out = {0};
    struct error error;
    CHECK(command_try(command, inputs, count, format, &out, &error) == 0,
          "seed %" PRIu64 ", %s: %s", seed, command->ops, error.text);
    return out;
}

static inline struct buffer leaf_run(const struct command *command, const struct forest *forest,
                                     size_t rank)
{
    char host[24];
    snprintf(host, sizeof host, "n%zu", rank);
    if (forest->are_named)
        CHECK(setenv("TBON_RANK", host + 1, 1) == 0 && setenv("TBON_HOST", host, 1) == 0, "setenv");
    struct buffer out = command_run(command, &forest->leaves[rank], 1, FORMAT_RECORDS);
    unsetenv("TBON_RANK");
    unsetenv("TBON_HOST");
    return out;
}

/* A child may be a leaf's raw output, and may share a stream with the child before it. */
static inline struct buffer subtree_run(const struct command *command, const struct forest *forest,
                                        const size_t *ranks, size_t count)
{
    struct buffer children[LEAVES_MAX] = {{0}};
    size_t child_count = 0;
    for (size_t first = 0, size; first < count; first += size) {
        size = 1 + below(count - first);
        const struct buffer *raw = &forest->leaves[ranks[first]];
        if (size == 1 && !forest->are_named && raw->length && below(3) == 0) {
            buffer_put(&children[child_count++], raw->data, raw->length);
            continue;
        }
        struct buffer part = size == 1 ? leaf_run(command, forest, ranks[first])
                                       : subtree_run(command, forest, ranks + first, size);
        bool shares = child_count && children[child_count - 1].data[0] == part.data[0] && below(2);
        child_count += !shares;
        buffer_put(&children[child_count - 1], part.data, part.length);
        buffer_free(&part);
    }
    struct buffer out = command_run(command, children, child_count, FORMAT_RECORDS);
    for (size_t i = 0; i < child_count; i++)
        buffer_free(&children[i]);
    return out;
}

/* The records that leave a tree of a random shape, whose leaves arrive in a random order. */
static inline struct buffer tree_run(const struct command *command, const struct forest *forest)
{
    size_t ranks[LEAVES_MAX] = {0};
    for (size_t i = 0; i < forest->count; i++) {
        size_t place = below(i + 1);
        ranks[i] = ranks[place];
        ranks[place] = i;
    }
    return subtree_run(command, forest, ranks, forest->count);
}

static inline void check_same(const struct command *command, struct buffer *actual,
                              struct buffer *expected)
{
    CHECK(span_equal(buffer_span(actual), buffer_span(expected)),
          "seed %" PRIu64 ", %s:\n%.2000s\nis not\n%.2000s", seed, command->ops,
          buffer_string(actual), buffer_string(expected));
}

/* Leaves that were given text say how they read it, and those that were given records do not. */
static inline void readings_drop(struct buffer *records)
{
    struct frame frame;
    struct error error;
    size_t kept = 0;
    for (size_t at = 0; at < records->length; at += frame.whole.length) {
        CHECK(frame_parse((struct span){records->data + at, records->length - at}, &frame,
                          &error) == 1,
              "no frame at byte %zu", at);
        memmove(records->data + kept, frame.whole.data, frame.whole.length);
        kept += frame.kind == FRAME_READING ? 0 : frame.whole.length;
    }
    records->length = kept;
}

/* Two trees give the expected text; and the same state too, unless that lists their leaves. */
static inline void check_trees(const struct command *command, const struct forest *one,
                               const struct forest *other, enum format format,
                               struct buffer *expected)
{
    struct buffer first = tree_run(command, one), second = tree_run(command, other);
    for (int i = 0; i < 2; i++) {
        struct buffer text = command_run(command, i ? &second : &first, 1, format);
        check_same(command, &text, expected);
        buffer_free(&text);
    }
    readings_drop(&first);
    readings_drop(&second);
    if (!one->are_named)
        check_same(command, &second, &first);
    buffer_free(&first);
    buffer_free(&second);
}

static inline void trials_run(void (*trial)(void), uint64_t count)
{
    for (seed = 1; seed <= count; seed++) {
        dice = seed;
        trial();
    }
}
