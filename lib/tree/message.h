/* The messages on a link between two nodes; tbon-protocol(5) describes each. */
#pragma once

#include "base/cursor.h"

enum { PROTOCOL_VERSION = 2, MESSAGE_MAX = (1 << 24) - 1, CHUNK_BYTES = 65536 };

enum message_type {
    MESSAGE_BEAT = 0xd0,
    /* Downward. */
    MESSAGE_HELLO,
    MESSAGE_OPEN,
    MESSAGE_KEEP,
    MESSAGE_ACK,
    MESSAGE_DOWN,
    MESSAGE_PERMIT,
    MESSAGE_PING,
    MESSAGE_DROP,
    MESSAGE_QUIT,
    /* Upward. */
    MESSAGE_READY,
    MESSAGE_GONE,
    MESSAGE_HAND_UP,
    MESSAGE_MEMBERSHIP,
    MESSAGE_WAVES,
    MESSAGE_NOTES,
    MESSAGE_DOWN_ACK,
    MESSAGE_PROGRESS,
    MESSAGE_PONG,
    MESSAGE_SAY,
    /* Either way. */
    MESSAGE_FENCE,
    /* Between the root and a client. */
    MESSAGE_ROSTER,
    MESSAGE_ADD,
    MESSAGE_PROMPT,
    MESSAGE_REPLY,
    MESSAGE_TYPE_END,
};

struct message {
    enum message_type type;
    uint32_t stream; /* 0 for what concerns the whole tree */
    struct span whole;
    struct cursor payload;
};

/* The message at the front of `bytes`: 1 if it is whole, 0 if more is needed, -1 if it is none. */
int message_parse(struct span bytes, struct message *message);

/* Starts a message whose payload is what is put next. Returns what message_end needs. */
size_t message_begin(struct buffer *out, enum message_type type, uint32_t stream);
void message_end(struct buffer *out, size_t start);

/* Each appends a whole message, whose payload is bytes or one varint. */
void message_put(struct buffer *out, enum message_type type, uint32_t stream, struct span payload);
void message_put_number(struct buffer *out, enum message_type type, uint32_t stream,
                        uint64_t number);
