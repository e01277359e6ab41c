/*
 * The keys of groups. A key is the text of its columns, each but the last after a varint length.
 * Grouping goes by that text alone, so it is the same on every leaf.
 */
#pragma once

#include <stdatomic.h>

#include "base/cursor.h"
#include "reduce/result.h"

static inline struct span key_take_part(struct cursor *key, bool is_last)
{
    return is_last ? cursor_take(key, key->left) : cursor_span(key);
}

/* The parts of the keys of one reduction, and where a missing one is sorted. */
struct key_form {
    size_t part_count;
    bool missing_last;
};

/* Appends a key as bytes that sort in the order of values. More bytes may follow them. */
void key_put_sortable(struct key_form form, struct span key, struct buffer *out);
/* Replaces the contents of `out` with the key that those bytes begin with. */
void key_from_sortable(struct key_form form, struct span sortable, struct buffer *out);

/* Adds the traits (reduce/written.h) of the first `count` parts to those of their columns. */
void key_survey(struct key_form form, struct span key, size_t count, atomic_uint *traits,
                struct buffer *scratch);
/* Puts those parts in the result's first columns, and leaves the cursor at the next part. */
void key_put_columns(struct key_form form, struct cursor *key, size_t count, struct result *result);
