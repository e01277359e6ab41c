/* The leaves whose raw output classes or fold is reading in this wave, and sets of them. */
#ifndef REDUCE_LEAVES_H
#define REDUCE_LEAVES_H

#include "reduce/groups.h"
#include "table/consumer.h"
#include "topo/hostlist.h"

struct leaf {
    char *host;
    struct buffer text; /* what it wrote that has not been dealt with */
};

/* Make it with leaves_empty. */
struct leaves {
    struct groups all;  /* of struct leaf, numbered in order of arrival */
    size_t field_count; /* of the records on offer */
    struct buffer lines;
};

struct leaves leaves_empty(void);
/* The leaf moves with the next call. */
struct leaf *leaves_get(struct leaves *leaves, const struct origin *origin);
/* Asks for every column of a leaf that writes records. */
void leaves_offer(struct leaves *leaves, struct offer *offer);
/* Its rows as lines with tabs between the values; they last until the next call. */
struct span leaves_lines(struct leaves *leaves, const struct batch *batch);
void leaves_clear(struct leaves *leaves);
void leaves_free(struct leaves *leaves);

/* Some leaves, by name. A name stands once for each leaf that has it. All zeros is none. */
struct crowd {
    struct hostlist *hosts;
};

void crowd_add(struct crowd *crowd, const struct leaf *leaf);
size_t crowd_count(const struct crowd *crowd);
void crowd_encode(const struct crowd *crowd, struct buffer *out);
/* Adds an encoded crowd; a malformed one fails the cursor. */
void crowd_merge(struct crowd *crowd, struct cursor *cursor);
/* The names, folded, in `scratch`. */
struct span crowd_names(const struct crowd *crowd, struct buffer *scratch);
void crowd_free(struct crowd *crowd);

#endif
