/* Quoting for the shell. */
#include "query/words.h"

#include <ctype.h>

static bool is_harmless(char byte)
{
    return isalnum((uint8_t)byte) || (byte && strchr("_-+=.,:/@%", byte));
}

static void text_put(struct buffer *out, struct span text)
{
    bool is_plain = true, has_single = false, expands = false;
    for (size_t i = 0; i < text.length; i++) {
        is_plain &= is_harmless(text.data[i]);
        has_single |= text.data[i] == '\'';
        expands |= strchr("$`\\\"!", text.data[i]) != NULL;
    }
    const char *quote = is_plain ? "" : has_single && !expands ? "\"" : "'";
    buffer_put_text(out, quote);
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] == *quote)
            buffer_put_text(out, "'\\''");
        else
            buffer_put_u8(out, (uint8_t)text.data[i]);
    buffer_put_text(out, quote);
}

void shell_put_word(struct buffer *out, const char *word)
{
    buffer_put_text(out, *word ? " " : " ''");
    text_put(out, span_of(word));
}

/* The length of $NAME or ${NAME} at the start of the text, or 0. */
static size_t variable_length(const char *text, const char *name)
{
    size_t length = strlen(name);
    bool braced = text[0] == '$' && text[1] == '{';
    if (text[0] != '$' || strncmp(text + 1 + braced, name, length) != 0)
        return 0;
    return !braced ? length + 1 : text[length + 2] == '}' ? length + 3 : 0;
}

/* The length of a wildcard at the start of the text, or 0. */
static size_t wildcard_length(const char *text)
{
    if (*text != '[')
        return *text == '*' || *text == '?';
    size_t length = 1 + (text[1] == '!');
    while (is_harmless(text[length]))
        length++;
    return text[length] == ']' ? length + 1 : 0;
}

void shell_put_path(struct buffer *out, const char *path, const char *host, const char *rank)
{
    bool is_home = strncmp(path, "~/", 2) == 0;
    bool could_be_option = *path == '-' || wildcard_length(path);
    buffer_put_text(out, is_home ? " ~/" : could_be_option ? " ./" : " ");
    path += is_home ? 2 : 0;
    for (const char *at = path;;) {
        size_t wild = wildcard_length(at), of_host = variable_length(at, "TBON_HOST");
        size_t length = wild + of_host + variable_length(at, "TBON_RANK");
        if (*at && !length) {
            at++;
            continue;
        }
        text_put(out, (struct span){path, (size_t)(at - path)});
        if (!*at)
            return;
        if (wild)
            buffer_put(out, at, wild);
        else if (host)
            text_put(out, span_of(of_host ? host : rank));
        else
            buffer_put_text(out, of_host ? "\"$TBON_HOST\"" : "\"$TBON_RANK\"");
        path = at += length;
    }
}
