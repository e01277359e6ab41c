/* How one text differs from another, line by line. */
#pragma once

#include "base/buffer.h"

/* Appends the hunks of a unified diff without context, as `diff -U0` has them. */
void diff_put(struct span old_bytes, struct span new_bytes, struct buffer *out);
