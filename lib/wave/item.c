/* Items in a spool. A header is the kind, the body's length in 56 bits and the description's. */
#include "wave/item.h"

enum { HEADER_BYTES = 12 };

uint64_t item_begin(struct spool *spool)
{
    static const char unknown[HEADER_BYTES];
    uint64_t position = spool->end;
    spool_put(spool, unknown, sizeof unknown);
    return position;
}

static void header_make(char header[HEADER_BYTES], uint8_t kind, uint64_t body, size_t description)
{
    uint64_t first = body << 8 | kind;
    uint32_t second = (uint32_t)description;
    memcpy(header, &first, sizeof first);
    memcpy(header + sizeof first, &second, sizeof second);
}

void item_end(struct spool *spool, uint64_t position, uint8_t kind, struct span description)
{
    char header[HEADER_BYTES];
    header_make(header, kind, spool->end - position - HEADER_BYTES, description.length);
    spool_patch(spool, position, header, sizeof header);
    spool_put(spool, description.data, description.length);
}

void item_put(struct spool *spool, uint8_t kind, struct span body, struct span description)
{
    char header[HEADER_BYTES];
    header_make(header, kind, body.length, description.length);
    spool_put(spool, header, sizeof header);
    spool_put_whole(spool, body);
    spool_put(spool, description.data, description.length);
}

bool item_at(const struct spool *spool, uint64_t position, struct item *item)
{
    if (spool->end - position < HEADER_BYTES)
        return false;
    char header[HEADER_BYTES];
    spool_read(spool, position, header, sizeof header);
    struct cursor cursor = cursor_of((struct span){header, sizeof header});
    uint64_t first = cursor_u64(&cursor);
    item->kind = (uint8_t)first;
    item->body = position + HEADER_BYTES;
    item->body_end = item->body + (first >> 8);
    item->end = item->body_end + cursor_u32(&cursor);
    return item->end <= spool->end;
}

struct cursor item_description(const struct spool *spool, const struct item *item,
                               struct buffer *scratch)
{
    size_t length = item->end - item->body_end;
    scratch->length = 0;
    spool_read(spool, item->body_end, buffer_reserve(scratch, length), length);
    scratch->length = length;
    return cursor_of(buffer_span(scratch));
}
