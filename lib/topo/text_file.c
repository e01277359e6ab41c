/* Reading and scanning text with # comments. */
#include "topo/text_file.h"

#include "base/io.h"

const char *text_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

int text_file_read(const char *path, struct buffer *out, struct error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (io_read_file(path, TEXT_FILE_MAX, out, error) < 0)
        return -1;
    if (strlen(buffer_string(out)) < out->length)
        return error_set(error, "%s: holds a NUL byte, so it is binary or UTF-16; save it as UTF-8",
                         text_file_name(path));
    if (strncmp(out->data, mark, strlen(mark)) == 0)
        buffer_drop(out, strlen(mark));
    return 0;
}

struct span text_file_line(struct cursor *text)
{
    size_t length = 0;
    while (length < text->left && text->at[length] != '\n' && text->at[length] != '\r')
        length++;
    struct span line = cursor_take(text, length);
    if (text->left && cursor_u8(text) == '\r')
        text_accept(text, "\n");
    const char *comment = memchr(line.data, '#', line.length);
    if (comment)
        line.length = (size_t)(comment - line.data);
    return line;
}

void text_skip(struct cursor *text, const char *set)
{
    while (text->left && text_is_one_of(*text->at, set))
        cursor_u8(text);
}

bool text_begins(const struct cursor *text, const char *prefix)
{
    return text->left >= strlen(prefix) && memcmp(text->at, prefix, strlen(prefix)) == 0;
}

bool text_accept(struct cursor *text, const char *prefix)
{
    return text_begins(text, prefix) && cursor_take(text, strlen(prefix)).length;
}

struct span text_take_item(struct cursor *text, const char *ends)
{
    size_t length = 0;
    for (bool inside = false; length < text->left; length++) {
        char byte = text->at[length];
        if (!inside && text_is_one_of(byte, ends))
            break;
        inside = byte == '[' || (inside && byte != ']');
    }
    return cursor_take(text, length);
}
