/* The leaves whose raw output classes or fold is reading in this wave, and sets of them. */
#pragma once

#include "base/map.h"
#include "table/consumer.h"
#include "topo/hostlist.h"

struct leaf_output {
    char *host;
    struct buffer text; /* its output, as far as it is not yet reduced */
};

/* All zeros is empty. */
struct leaves {
    struct map all;     /* of struct leaf_output, numbered in order of arrival */
    size_t field_count; /* of the current input, if it is records */
    struct buffer lines;
};

/* The number of the leaf with this origin, which is added if it is new. */
uint32_t leaves_add(struct leaves *leaves, const struct origin *origin);
/* Asks for every column of a leaf that writes records. */
void leaves_on_schema(struct leaves *leaves, struct schema *schema);
/* A batch of records as lines with tabs between the values; they last until the next call. */
struct span leaves_lines(struct leaves *leaves, const struct batch *batch);
/* Frees everything, and leaves the set empty and usable. */
void leaves_clear(struct leaves *leaves);

/* A multiset of host names, with one for each leaf. All zeros is empty. */
struct host_bag {
    struct hostlist *hosts;
};

void host_bag_add(struct host_bag *bag, const struct leaf_output *leaf);
size_t host_bag_count(const struct host_bag *bag);
void host_bag_encode(const struct host_bag *bag, struct buffer *out);
/* Adds an encoded bag; a malformed one fails the cursor. */
void host_bag_merge(struct host_bag *bag, struct cursor *cursor);
/* The names, folded, in `scratch`. */
struct span host_bag_names(const struct host_bag *bag, struct buffer *scratch);
void host_bag_free(struct host_bag *bag);
