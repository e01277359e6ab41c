/* Messages: a type in one byte, the payload's length in three, the stream in four. */
#include "tree/message.h"

enum { HEADER_BYTES = 8 };

int message_parse(struct span bytes, struct message *message)
{
    struct cursor cursor = cursor_of(bytes);
    uint32_t first = cursor_u32(&cursor), type = first & 0xff;
    message->stream = cursor_u32(&cursor);
    if (cursor.failed)
        return 0;
    if (type < MESSAGE_BEAT || type >= MESSAGE_TYPE_END)
        return -1;
    message->type = (enum message_type)type;
    message->payload = cursor_of(cursor_take(&cursor, first >> 8));
    message->whole = (struct span){bytes.data, HEADER_BYTES + (first >> 8)};
    return !cursor.failed;
}

size_t message_begin(struct buffer *out, enum message_type type, uint32_t stream)
{
    size_t start = out->length;
    buffer_put_u32(out, type);
    buffer_put_u32(out, stream);
    return start;
}

/* A payload over the limit gets an invalid type, so that the link fails and nothing is misread. */
void message_end(struct buffer *out, size_t start)
{
    size_t length = out->length - start - HEADER_BYTES;
    uint32_t first = length > MESSAGE_MAX ? 0 : (uint32_t)length << 8 | (uint8_t)out->data[start];
    memcpy(out->data + start, &first, sizeof first);
}

void message_put(struct buffer *out, enum message_type type, uint32_t stream, struct span payload)
{
    size_t start = message_begin(out, type, stream);
    buffer_put(out, payload.data, payload.length);
    message_end(out, start);
}

void message_put_number(struct buffer *out, enum message_type type, uint32_t stream,
                        uint64_t number)
{
    size_t start = message_begin(out, type, stream);
    buffer_put_varint(out, number);
    message_end(out, start);
}
