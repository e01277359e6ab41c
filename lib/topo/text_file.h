/* What host files and topology files share: lines of text with # comments. */
#ifndef TOPO_TEXT_FILE_H
#define TOPO_TEXT_FILE_H

#include "base/cursor.h"

enum { TEXT_FILE_MOST = 1 << 29 };

/* Reads the file ("-" is stdin) into an empty buffer, without any byte-order mark. */
int text_file_read(const char *path, struct buffer *out, struct error *error);
/* What messages call the file. */
const char *text_file_name(const char *path);
/* Takes a line, and returns it without its comment and its LF, CRLF or CR. */
struct span text_file_line(struct cursor *text);

#endif
