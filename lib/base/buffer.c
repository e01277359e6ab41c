/* Bytes that grow at the end. */
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

struct span span_trim(struct span text)
{
    for (; text.length && (text.data[0] == ' ' || text.data[0] == '\t'); text.length--)
        text.data++;
    while (text.length && (text.data[text.length - 1] == ' ' || text.data[text.length - 1] == '\t'))
        text.length--;
    return text;
}

int span_compare(struct span a, struct span b)
{
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

void buffer_put_span(struct buffer *buffer, struct span span)
{
    buffer_put_varint(buffer, span.length);
    buffer_put(buffer, span.data, span.length);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (length < 0 || (size_t)length < room) {
            buffer->length += (size_t)MAX(length, 0);
            return;
        }
        room = (size_t)length + 1;
    }
}

char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

void buffer_drop(struct buffer *buffer, size_t length)
{
    buffer->length -= length;
    if (length && buffer->length)
        memmove(buffer->data, buffer->data + length, buffer->length);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
