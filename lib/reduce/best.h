/* The least or greatest value of a group in the one order of values, kept as it was written. */
#pragma once

#include "reduce/aggregate.h"

/* Text that is held in place if it is short. All zeros is empty. */
struct held_text {
    union {
        char bytes[20];
        struct {
            char *bytes;
        } __attribute__((packed)) heap;
    };
    uint32_t length;
};

struct best {
    uint64_t bits; /* these two are those of its sort_key */
    int32_t residue;
    uint8_t class;   /* 0 before any value */
    uint8_t classes; /* a bit for each class that was seen */
    bool is_digits;  /* the text is a written_small_integer, so no other of those ties with it */
    struct held_text text;
};

/* Of argmin and argmax: the best value of the second column, and the first column in that row. */
struct best_row {
    struct best by;
    struct held_text value;
};

extern const struct aggregate least_aggregate, greatest_aggregate; /* of a struct best */
extern const struct aggregate argmin_aggregate, argmax_aggregate;  /* of a struct best_row */

struct span held_text_span(const struct held_text *text);
/* Whether values such as 1.10 were ordered as numbers, though versions stood beside them. */
bool best_is_unsure(const struct best *best);
/* Whether numbers or times stood beside other text, such as N/A. */
bool best_is_mixed(const struct best *best);
