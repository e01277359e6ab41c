/* Telling delimited text from what is often given in its place. */
#ifndef TABLE_TEXT_FOREIGN_H
#define TABLE_TEXT_FOREIGN_H

#include "base/buffer.h"

/* Fails, saying what the file is, if it begins so. With a delimiter given, any text will do. */
int text_foreign_refuse(struct span start, const char *file, bool has_delimiter,
                        struct error *error);
/* Describes records that follow text, without their place. Returns -1. */
int text_records_refuse(struct error *error);

#endif
