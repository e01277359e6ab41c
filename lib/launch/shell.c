/* Putting text into shell commands. */
#include "launch/shell.h"

#include <unistd.h>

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

/* Appends a run of plain bytes or a quotation. Returns its end, or NULL if it is neither. */
static const char *word_part_put(const char *at, struct buffer *out)
{
    bool is_quoted = *at == '\'' || *at == '"';
    size_t length =
        is_quoted ? strcspn(at + 1, *at == '"' ? "\"$`\\" : "'") : strspn(at, PLAIN_BYTES "=");
    if (is_quoted ? at[1 + length] != *at : length == 0)
        return NULL;
    buffer_put(out, at + is_quoted, length);
    return at + length + 2 * (size_t)is_quoted;
}

bool shell_split(const char *command, struct buffer *words)
{
    size_t name_length = strcspn(command, " ");
    if (name_length == 0 || strspn(command, PLAIN_BYTES) != name_length)
        return false;
    for (const char *at = command; *at; at += strspn(at, " ")) {
        while (*at && *at != ' ')
            if (!(at = word_part_put(at, words)))
                return false;
        buffer_put_u8(words, '\0');
    }
    return true;
}

bool shell_find(const char *path, struct span name, struct buffer *out)
{
    static const char built_in[] = " alias bg cd command echo false fc fg getopts hash jobs kill "
                                   "printf pwd read test time true type ulimit umask unalias wait ";
    buffer_printf(out, " %.*s ", (int)name.length, name.data);
    if (strstr(built_in, buffer_string(out)) || memchr(name.data, '/', name.length))
        return false;
    for (const char *at = path; *at == '/'; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        out->length = 0;
        buffer_printf(out, "%.*s/%.*s", length, at, (int)name.length, name.data);
        if (access(buffer_string(out), X_OK) == 0)
            return true;
        at += length;
    }
    return false;
}

void shell_words_put(const char *path, const char *shell, const char *command, struct buffer *out)
{
    const char *name = *shell ? shell : "bash";
    if (!shell_find(path, span_of(name), out)) {
        out->length = 0;
        name = *shell ? shell : "/bin/sh";
        buffer_put_text(out, name);
    }
    buffer_printf(out, "%c%s%c", 0, name, 0);
    /* Under sshd bash would read .bashrc, which the login has done already. */
    if (strcmp(name, "bash") == 0)
        buffer_printf(out, "--norc%c", 0);
    buffer_printf(out, "-c%c%s%c", 0, command, 0);
}

char **shell_words_index(const struct buffer *strings)
{
    size_t count = 0;
    for (size_t i = 0; i < strings->length; i++)
        count += strings->data[i] == '\0';
    char **index = memory_new(count + 1, sizeof *index), *at = strings->data;
    for (size_t i = 0; i < count; at += strlen(at) + 1)
        index[i++] = at;
    return index;
}

bool shell_is_posix(const char *shell)
{
    const char *slash = strrchr(shell, '/'), *name = slash ? slash + 1 : shell;
    return strcmp(name, "sh") == 0 || strcmp(name, "dash") == 0 || strcmp(name, "bash") == 0;
}
