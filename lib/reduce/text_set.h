/* The different texts of a group, for exact counts of them and for lists of hosts. */
#pragma once

#include "reduce/aggregate.h"

/* The cell is a pointer to one of these, which is NULL before any text. */
struct text_set;

extern const struct aggregate text_set_aggregate;

uint64_t text_set_count(struct text_set *set);
/* Appends the texts as a folded list of hosts. */
void text_set_fold(struct text_set *set, struct buffer *out);
