/* One subtree's portion of a wave: the description of its bytes, and how portions are joined. */
#pragma once

#include "base/rank_set.h"
#include "wave/spool.h"

/* Leaves of other trees, whose results some leaves of this one passed on. */
struct inner_leaves {
    uint64_t count;
    struct buffer hosts; /* folded lists, with commas between them */
};

/* `hosts` may be empty. */
void inner_leaves_add(struct inner_leaves *leaves, uint64_t count, struct span hosts);

/* The bytes are text, or the frames of one wave, led by a TABLES frame that is called the head. */
struct portion {
    uint64_t number;
    bool records, live;
    bool refuted;            /* a reducer that made this text does not accept its own output */
    uint32_t head_length;    /* of the TABLES frame that the bytes begin with; 0 if they do not */
    bool head_changes;       /* another TABLES frame follows */
    struct rank_set covered; /* the leaves whose output this is */
    struct rank_set ended;   /* those that had succeeded before this wave, and so are not missing */
    struct inner_leaves inner_missing, inner_failed;
};

/* Adds what `part` says of inner trees to `whole`; or forgets it. */
void portion_add_inner(struct portion *whole, const struct portion *part);
void portion_clear_inner(struct portion *portion);

void portion_encode(const struct portion *portion, struct buffer *out);
void portion_decode(struct portion *portion, struct cursor *cursor);
void portion_free(struct portion *portion);

/* Remembers the head in force in joined portions. All zeros, or a length of 0, is none. */
struct splice {
    struct buffer head, scratch;
};

/* Where to copy a portion's bytes from: after its head, if that is the one in force already. */
uint64_t splice_next(struct splice *splice, const struct portion *portion,
                     const struct spool *spool, uint64_t start, uint64_t end);
/* Appends a head, unless it is the one in force already. */
void splice_put_head(struct splice *splice, struct span head, struct spool *target);
void splice_free(struct splice *splice);
