/*
 * A plain tbon-reduce that lives in another program. It takes raw rows of one table, chosen so that
 * no value in a row can be an error, and its caller bounds the rows of a wave.
 */
#ifndef REDUCE_RESIDENT_H
#define REDUCE_RESIDENT_H

#include "table/frame.h"

struct resident;

/* NULL unless the arguments are `[-g COLS] OPS`, with blanks between, and every op is a measure. */
struct resident *resident_new(const char *arguments);
/* Whether it takes the rows of this TABLES frame. The first that suits is the only one. */
bool resident_admits(struct resident *resident, const struct frame *tables);
/* That frame, or nothing. */
struct span resident_tables(const struct resident *resident);

/* Takes the frames of a live segment, aligned, and answers each wave with one wave. */
int resident_take(struct resident *resident, const struct frame *frame, struct error *error);
/* The records written since the last call, which last until the next call on the resident. */
struct span resident_answers(struct resident *resident);
void resident_free(struct resident *resident);

#endif
