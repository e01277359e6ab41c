/* How one text differs from another, line by line. */
#ifndef REDUCE_DIFF_H
#define REDUCE_DIFF_H

#include "base/buffer.h"

/* Appends the hunks of a unified diff without context, as `diff -U0` has them. */
void diff_put(struct span old_bytes, struct span new_bytes, struct buffer *out);

#endif
