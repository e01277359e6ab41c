/* Putting text into shell commands. */
#include "launch/shell.h"

#define PLAIN_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@"

void shell_quote(struct buffer *out, const char *word)
{
    buffer_put_u8(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_put_text(out, "'\\''");
        else
            buffer_put(out, word, 1);
    }
    buffer_put_u8(out, '\'');
}

/* Shells disagree about quoting newlines and !, so all that is not plain goes as octal escapes. */
void shell_for_login(struct buffer *out, const char *script)
{
    buffer_put_text(out, "exec /bin/sh -c 'eval \"$(printf \" ");
    for (; *script; script++) {
        if (strchr(PLAIN_BYTES " ", *script))
            buffer_put(out, script, 1);
        else
            buffer_printf(out, "\\%03o", (unsigned char)*script);
    }
    buffer_put_text(out, "\")\"'");
}

bool shell_is_plain(const char *command)
{
    return command[strspn(command, PLAIN_BYTES " ")] == '\0';
}
