/* Writing sorted runs in blocks, and merging them with a tree of losers. */
#include "reduce/runs.h"

#include <stdatomic.h>

#include "base/cursor.h"
#include "reduce/spill.h"

/* A range reads part of a block twice in each run, so it is given several blocks for each. */
enum { BLOCK_BYTES = 1 << 14, RANGE_BLOCKS_A_RUN = 3, RANGE_BLOCKS_MIN = 16 };

struct run_block {
    char *bytes; /* the block; or if that is in the file, just its first key with its length */
    size_t length;
    uint64_t position;
    bool is_spilled;
};

static atomic_size_t bytes_in_memory;

static struct span block_first_key(const struct run_block *block)
{
    struct cursor cursor = cursor_of((struct span){block->bytes, block->length});
    return cursor_span(&cursor);
}

static void block_close(struct sorted_run *run)
{
    struct run_block block = {.bytes = run->open.data, .length = run->open.length};
    size_t kept = block.length;
    block.is_spilled = bytes_in_memory + block.length > run->memory_max;
    if (block.is_spilled) {
        block.position = spill_put(buffer_span(&run->open));
        struct cursor after_key = cursor_of(buffer_span(&run->open));
        cursor_span(&after_key);
        kept -= after_key.left;
    } else {
        bytes_in_memory += block.length;
    }
    block.bytes = memory_copy(block.bytes, kept);
    run->blocks =
        memory_grow(run->blocks, &run->block_capacity, run->block_count + 1, sizeof block);
    run->blocks[run->block_count++] = block;
    run->open.length = 0;
}

void run_put(struct sorted_run *run, struct span key, struct span payload)
{
    buffer_put_varint(&run->open, key.length);
    buffer_put(&run->open, key.data, key.length);
    buffer_put_varint(&run->open, payload.length);
    buffer_put(&run->open, payload.data, payload.length);
    if (run->open.length >= BLOCK_BYTES)
        block_close(run);
}

void runs_add(struct runs *runs, struct sorted_run *run)
{
    if (run->open.length)
        block_close(run);
    buffer_free(&run->open);
    if (run->block_count == 0)
        return;
    runs->each = memory_resize(runs->each, runs->count + 1, sizeof *run);
    runs->each[runs->count++] = *run;
    *run = (struct sorted_run){.memory_max = run->memory_max};
}

void runs_free(struct runs *runs)
{
    for (const struct sorted_run *run = runs->each; runs->count; run++, runs->count--) {
        for (size_t i = 0; i < run->block_count; i++) {
            if (run->blocks[i].is_spilled)
                spill_release(run->blocks[i].length);
            else
                bytes_in_memory -= run->blocks[i].length;
            free(run->blocks[i].bytes);
        }
        free(run->blocks);
    }
    free(runs->each);
    runs->each = NULL;
}

static int keys_compare(const void *left, const void *right)
{
    return span_compare(*(const struct span *)left, *(const struct span *)right);
}

size_t runs_split(const struct runs *runs, struct span **bounds)
{
    size_t block_count = 0, step = MAX(RANGE_BLOCKS_A_RUN * runs->count, RANGE_BLOCKS_MIN);
    for (size_t i = 0; i < runs->count; i++)
        block_count += runs->each[i].block_count;
    struct span *keys = *bounds = memory_new(block_count + 2, sizeof *keys), *next = keys;
    for (size_t i = 0; i < runs->count; i++)
        for (size_t block = 0; block < runs->each[i].block_count; block++)
            *next++ = block_first_key(&runs->each[i].blocks[block]);
    qsort(keys, block_count, sizeof *keys, keys_compare);
    size_t count = 1;
    for (size_t i = step; i < block_count; i += step)
        if (!span_equal(keys[i], keys[count - 1]))
            keys[count++] = keys[i];
    keys[0] = keys[count] = (struct span){0};
    return count;
}

struct run_reader {
    struct span key, payload; /* the key has no data once the run has ended */
    struct cursor rest;       /* of the current block */
    const struct run_block *next_block, *end_block;
    struct buffer room;
};

struct run_merge {
    struct span high;
    size_t count;
    bool has_begun;
    size_t
        *losers; /* of the match at each inner node of a tree of the readers; first, the winner */
    struct run_reader readers[];
};

static void reader_advance(struct run_reader *reader)
{
    if (reader->rest.left == 0) {
        const struct run_block *block = reader->next_block;
        reader->key.data = NULL;
        if (block == reader->end_block)
            return;
        char *bytes =
            block->is_spilled ? buffer_reserve(&reader->room, block->length) : block->bytes;
        if (block->is_spilled && !spill_read(block->position, bytes, block->length))
            return;
        reader->rest = cursor_of((struct span){bytes, block->length});
        reader->next_block++;
    }
    reader->key = cursor_span(&reader->rest);
    reader->payload = cursor_span(&reader->rest);
}

static void reader_start(struct run_reader *reader, const struct sorted_run *run, struct span low)
{
    size_t first = 0;
    for (size_t end = low.data ? run->block_count : 0; first + 1 < end;) {
        size_t middle = (first + end) / 2;
        *(span_compare(block_first_key(&run->blocks[middle]), low) < 0 ? &first : &end) = middle;
    }
    reader->next_block = run->blocks + first;
    reader->end_block = run->blocks + run->block_count;
    do
        reader_advance(reader);
    while (low.data && reader->key.data && span_compare(reader->key, low) < 0);
}

static inline bool reader_precedes(const struct run_merge *merge, size_t one, size_t other)
{
    struct span a = merge->readers[one].key, b = merge->readers[other].key;
    if (!a.data || !b.data)
        return a.data;
    int order = memcmp(a.data, b.data, MIN(a.length, b.length));
    return order ? order < 0 : a.length < b.length;
}

/* Plays the matches below a node, and returns their winner. Reader i is node count + i. */
static size_t matches_play(struct run_merge *merge, size_t node)
{
    if (node >= merge->count)
        return node - merge->count;
    size_t left = matches_play(merge, 2 * node), right = matches_play(merge, 2 * node + 1);
    bool right_wins = reader_precedes(merge, right, left);
    merge->losers[node] = right_wins ? left : right;
    return right_wins ? right : left;
}

struct run_merge *run_merge_new(const struct runs *runs, struct span low, struct span high)
{
    size_t count = MAX(runs->count, 1);
    struct run_merge *merge = memory_new(1, sizeof *merge + count * sizeof *merge->readers);
    merge->high = high;
    merge->count = count;
    merge->losers = memory_new(count, sizeof *merge->losers);
    for (size_t i = 0; i < runs->count; i++)
        reader_start(&merge->readers[i], &runs->each[i], low);
    merge->losers[0] = matches_play(merge, 1);
    return merge;
}

bool run_merge_next(struct run_merge *merge, struct span *key, struct span *payload)
{
    size_t winner = merge->losers[0];
    if (merge->has_begun) {
        reader_advance(&merge->readers[winner]);
        for (size_t node = (merge->count + winner) / 2; node; node /= 2) {
            size_t rival = merge->losers[node];
            bool is_beaten = reader_precedes(merge, rival, winner);
            merge->losers[node] = is_beaten ? winner : rival;
            winner = is_beaten ? rival : winner;
        }
        merge->losers[0] = winner;
    }
    merge->has_begun = true;
    *key = merge->readers[winner].key;
    *payload = merge->readers[winner].payload;
    return key->data && (!merge->high.data || span_compare(*key, merge->high) < 0);
}

void run_merge_free(struct run_merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->count; i++)
        buffer_free(&merge->readers[i].room);
    free(merge->losers);
    free(merge);
}
