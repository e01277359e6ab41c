/* The runs of numbered names that a host list is made of. Only lib/topo includes this. */
#pragma once

#include "topo/hostlist.h"

enum { HOST_DIGITS_MAX = 17 };
#define HOST_NUMBER_MAX 99999999999999999U

/* Names with consecutive numbers between a prefix and a suffix. With width 0, just the prefix. */
struct host_run {
    struct span prefix, suffix;
    unsigned width; /* numbers are padded with zeros to this many digits */
    uint64_t first;
    size_t count;
};

size_t hostlist_run_count(const struct hostlist *list);
/* Its text is valid until the list changes. */
struct host_run hostlist_run(const struct hostlist *list, size_t index);
void hostlist_append_run(struct hostlist *list, const struct host_run *run);
void host_run_name(const struct host_run *run, size_t index, struct buffer *out);

void host_number_put(struct buffer *out, uint64_t value, unsigned width);
/* Reads up to HOST_DIGITS_MAX digits at `at`, and returns how many. */
unsigned host_number_read(struct span text, size_t at, uint64_t *value);

static inline bool host_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}
/* As hostlist_add, for text that may have no items. */
int hostlist_add_items(struct hostlist *list, struct span text, struct error *error);
