/* Putting text into shell commands so that it stays text. */
#pragma once

#include "base/buffer.h"

/* Appends one word for sh. */
void shell_quote(struct buffer *out, const char *word);

/* Appends a command that makes any login shell, csh too, run `script` with sh. */
void shell_for_login(struct buffer *out, const char *script);

/*
 * If sh would see only words in the command, quoted or not, and the first is a bare name, appends
 * them, each with a NUL after it.
 */
bool shell_split(const char *command, struct buffer *words);

/* Puts the path of the program that sh would run for a name; false if it might do otherwise. */
bool shell_find(const char *path, struct span name, struct buffer *out);
/*
 * Puts the program and the words that run a command in a shell, each with a NUL after it.
 * If `shell` is empty, that is bash where the path has one, and else sh.
 */
void shell_words_put(const char *path, const char *shell, const char *command, struct buffer *out);
/* Whether a shell of that name or path has the syntax of sh. */
bool shell_is_posix(const char *shell);
/* Returns a new array, ended by NULL, of pointers to the NUL-terminated strings in a buffer. */
char **shell_words_index(const struct buffer *strings);
