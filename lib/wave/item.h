/*
 * Items in a spool: a kind, a body of any size, and a short description that follows the body,
 * because it is often known only then. An item counts once all of it is there.
 */
#pragma once

#include "base/cursor.h"
#include "wave/spool.h"

struct item {
    uint8_t kind;
    uint64_t body, body_end, end; /* positions in the spool */
};

/* Starts an item whose body is what is put next. Returns the position that item_end needs. */
uint64_t item_begin(struct spool *spool);
void item_end(struct spool *spool, uint64_t position, uint8_t kind, struct span description);
/* Puts a whole item. */
void item_put(struct spool *spool, uint8_t kind, struct span body, struct span description);

/* Whether a whole item starts at the position. */
bool item_at(const struct spool *spool, uint64_t position, struct item *item);
/* The item's description, copied to `scratch`. */
struct cursor item_description(const struct spool *spool, const struct item *item,
                               struct buffer *scratch);
