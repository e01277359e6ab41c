/* Telling delimited text from what is often given in its place. */
#pragma once

#include "records/frame.h"

/* With the method of deflate. */
#define GZIP_MAGIC "\x1f\x8b\x08"

/* Fails if the file begins as another format, and names it. With a delimiter, any text passes. */
int text_foreign_refuse(struct span start, const char *file, bool has_delimiter,
                        struct error *error);

/* Whether records or gzip begin here. The last byte of the records' magic follows a newline. */
static inline bool text_foreign_begins(const char *row)
{
    return memcmp(row, FRAME_MAGIC, strlen(FRAME_MAGIC)) == 0 ||
           memcmp(row, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0;
}

/* Sets the error that one of those follows text; the caller adds the place. Returns -1. */
int text_foreign_row_refuse(const char *row, struct error *error);
