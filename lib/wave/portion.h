/* One subtree's portion of a wave: what is said of its bytes, and how portions are joined. */
#ifndef WAVE_PORTION_H
#define WAVE_PORTION_H

#include "base/rank_set.h"
#include "wave/spool.h"

/* The bytes are text, or the frames between two wave marks, made to stand alone by their head. */
struct portion {
    uint64_t number;
    bool records, live;
    uint32_t head_length;    /* of the TABLES frame that the bytes begin with; 0 if they do not */
    bool head_changes;       /* another TABLES frame follows */
    struct rank_set covered; /* the leaves whose output this is */
    struct rank_set ended;   /* those that had succeeded before this wave, and so are not missing */
};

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
void splice_free(struct splice *splice);

#endif
