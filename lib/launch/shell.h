/* Putting text into shell commands so that it stays text. */
#ifndef LAUNCH_SHELL_H
#define LAUNCH_SHELL_H

#include "base/buffer.h"

/* Appends one word for sh. */
void shell_quote(struct buffer *out, const char *word);

/* Appends a command that makes any login shell, csh too, run `script` with sh. */
void shell_for_login(struct buffer *out, const char *script);

/* Whether the command is words between blanks, in which sh would see nothing more. */
bool shell_is_plain(const char *command);

#endif
