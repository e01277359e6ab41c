/* One subtree's portion of a wave. */
#include "wave/portion.h"

enum {
    PORTION_RECORDS = 1,
    PORTION_LIVE = 2,
    PORTION_HEAD_CHANGES = 4,
    PORTION_REFUTED = 8,
    PORTION_INNER = 16,
};

/* Beyond this, inner leaves are counted but not named. */
enum { INNER_HOSTS_MAX = 1 << 16 };

void inner_leaves_add(struct inner_leaves *leaves, uint64_t count, struct span hosts)
{
    leaves->count += count;
    if (hosts.length == 0 || leaves->hosts.length + hosts.length > INNER_HOSTS_MAX)
        return;
    buffer_put(&leaves->hosts, ",", leaves->hosts.length > 0);
    buffer_put(&leaves->hosts, hosts.data, hosts.length);
}

void portion_add_inner(struct portion *whole, const struct portion *part)
{
    const struct inner_leaves *missing = &part->inner_missing, *failed = &part->inner_failed;
    inner_leaves_add(&whole->inner_missing, missing->count, buffer_span(&missing->hosts));
    inner_leaves_add(&whole->inner_failed, failed->count, buffer_span(&failed->hosts));
}

void portion_clear_inner(struct portion *portion)
{
    portion->inner_missing.count = portion->inner_missing.hosts.length = 0;
    portion->inner_failed.count = portion->inner_failed.hosts.length = 0;
}

static void inner_encode(const struct inner_leaves *leaves, struct buffer *out)
{
    buffer_put_varint(out, leaves->count);
    buffer_put_span(out, buffer_span(&leaves->hosts));
}

static void inner_decode(struct inner_leaves *leaves, struct cursor *cursor)
{
    uint64_t count = cursor_bounded(cursor, INT64_MAX);
    inner_leaves_add(leaves, count, cursor_span(cursor));
}

void portion_encode(const struct portion *portion, struct buffer *out)
{
    bool has_inner = portion->inner_missing.count || portion->inner_failed.count;
    buffer_put_varint(out, portion->number);
    buffer_put_u8(out, (uint8_t)(portion->records * PORTION_RECORDS | portion->live * PORTION_LIVE |
                                 portion->head_changes * PORTION_HEAD_CHANGES |
                                 portion->refuted * PORTION_REFUTED | has_inner * PORTION_INNER));
    buffer_put_varint(out, portion->head_length);
    rank_set_encode(&portion->covered, out);
    rank_set_encode(&portion->ended, out);
    if (has_inner) {
        inner_encode(&portion->inner_missing, out);
        inner_encode(&portion->inner_failed, out);
    }
}

void portion_decode(struct portion *portion, struct cursor *cursor)
{
    portion->number = cursor_bounded(cursor, INT64_MAX);
    uint8_t flags = cursor_u8(cursor);
    portion->records = flags & PORTION_RECORDS;
    portion->live = flags & PORTION_LIVE;
    portion->head_changes = flags & PORTION_HEAD_CHANGES;
    portion->refuted = flags & PORTION_REFUTED;
    portion->head_length = (uint32_t)cursor_bounded(cursor, UINT32_MAX);
    rank_set_decode(&portion->covered, cursor);
    rank_set_decode(&portion->ended, cursor);
    portion_clear_inner(portion);
    if (flags & PORTION_INNER) {
        inner_decode(&portion->inner_missing, cursor);
        inner_decode(&portion->inner_failed, cursor);
    }
}

void portion_free(struct portion *portion)
{
    rank_set_free(&portion->covered);
    rank_set_free(&portion->ended);
    buffer_free(&portion->inner_missing.hosts);
    buffer_free(&portion->inner_failed.hosts);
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

void splice_put_head(struct splice *splice, struct span head, struct spool *target)
{
    if (span_equal(head, buffer_span(&splice->head)))
        return;
    splice->head.length = 0;
    buffer_put(&splice->head, head.data, head.length);
    spool_put(target, head.data, head.length);
}

void splice_free(struct splice *splice)
{
    buffer_free(&splice->head);
    buffer_free(&splice->scratch);
}
