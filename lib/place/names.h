/* Numbers distinct byte strings from 0, in order of arrival. All zeros is an empty set of them. */
#ifndef PLACE_NAMES_H
#define PLACE_NAMES_H

#include "base/buffer.h"

struct names {
    struct buffer bytes;
    size_t *ends; /* of each name in `bytes` */
    size_t count, capacity;
    uint32_t *slots; /* a hash table of numbers + 1 */
    size_t slot_count;
};

/* The name's number, which is the old `count` if it is new. */
uint32_t names_add(struct names *names, struct span name);
/* The name's number, or UINT32_MAX. */
uint32_t names_find(const struct names *names, struct span name);
/* Lasts until the next name is added. */
struct span names_at(const struct names *names, uint32_t number);
void names_free(struct names *names);

#endif
