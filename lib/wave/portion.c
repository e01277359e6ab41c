/* One subtree's portion of a wave. */
#include "wave/portion.h"

enum { PORTION_RECORDS = 1, PORTION_LIVE = 2, PORTION_HEAD_CHANGES = 4 };

void portion_encode(const struct portion *portion, struct buffer *out)
{
    buffer_put_varint(out, portion->number);
    buffer_put_u8(out, (uint8_t)(portion->records * PORTION_RECORDS | portion->live * PORTION_LIVE |
                                 portion->head_changes * PORTION_HEAD_CHANGES));
    buffer_put_varint(out, portion->head_length);
    rank_set_encode(&portion->covered, out);
    rank_set_encode(&portion->ended, out);
}

void portion_decode(struct portion *portion, struct cursor *cursor)
{
    portion->number = cursor_bounded(cursor, INT64_MAX);
    uint8_t flags = cursor_u8(cursor);
    portion->records = flags & PORTION_RECORDS;
    portion->live = flags & PORTION_LIVE;
    portion->head_changes = flags & PORTION_HEAD_CHANGES;
    portion->head_length = (uint32_t)cursor_bounded(cursor, UINT32_MAX);
    rank_set_decode(&portion->covered, cursor);
    rank_set_decode(&portion->ended, cursor);
}

void portion_free(struct portion *portion)
{
    rank_set_free(&portion->covered);
    rank_set_free(&portion->ended);
}

uint64_t splice_next(struct splice *splice, const struct portion *portion,
                     const struct spool *spool, uint64_t start, uint64_t end)
{
    size_t length = MIN(portion->head_length, end - start);
    if (length) {
        struct span head = {buffer_reserve(&splice->scratch, length), length};
        spool_read(spool, start, splice->scratch.data, length);
        if (span_equal(head, buffer_span(&splice->head))) {
            start += length;
        } else {
            splice->head.length = 0;
            buffer_put(&splice->head, head.data, length);
        }
    }
    if (portion->head_changes)
        splice->head.length = 0;
    return start;
}

void splice_free(struct splice *splice)
{
    buffer_free(&splice->head);
    buffer_free(&splice->scratch);
}
