/* What the parsers of host lists and of trees share: lines with # comments, and scanning. */
#pragma once

#include "base/cursor.h"

enum { TEXT_FILE_MAX = 1 << 29 };

/* Reads the file ("-" is stdin) into an empty buffer, without any byte-order mark. */
int text_file_read(const char *path, struct buffer *out, struct error *error);
/* Returns the name of the file for messages. */
const char *text_file_name(const char *path);
/* Takes a line, and returns it without its comment and its LF, CRLF or CR. */
struct span text_file_line(struct cursor *text);

static inline bool text_is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* Skips any bytes that are in the set. */
void text_skip(struct cursor *text, const char *set);
bool text_begins(const struct cursor *text, const char *prefix);
/* Takes the prefix, if the text begins with it. */
bool text_accept(struct cursor *text, const char *prefix);
/* Takes the text up to a byte of the set that is outside brackets. */
struct span text_take_item(struct cursor *text, const char *ends);
