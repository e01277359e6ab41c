/* Writing words so that a shell reads them as text, and never as code. */
#pragma once

#include "base/buffer.h"

/* Appends a blank and one word. */
void shell_put_word(struct buffer *out, const char *word);
/*
 * Appends a blank and a path in which the shell expands only *, ?, [...], a leading ~/, and
 * $TBON_HOST and $TBON_RANK. If `host` is not NULL, it and `rank` stand for those two.
 */
void shell_put_path(struct buffer *out, const char *path, const char *host, const char *rank);
