/* Keeping the output of several leaves apart as it arrives, and naming them in results. */
#include "reduce/leaves.h"

#include "table/cells.h"
#include "table/escape.h"

struct leaves leaves_empty(void)
{
    return (struct leaves){.all = groups_empty(sizeof(struct leaf))};
}

struct leaf *leaves_get(struct leaves *leaves, const struct origin *origin)
{
    char key[sizeof origin->rank + 1];
    memcpy(key, &origin->rank, sizeof origin->rank);
    key[sizeof origin->rank] = (char)origin->in_tree;
    struct leaf *leaf = groups_get(&leaves->all, (struct span){key, sizeof key});
    if (!leaf->host)
        leaf->host = memory_string(origin->host);
    return leaf;
}

void leaves_offer(struct leaves *leaves, struct offer *offer)
{
    leaves->field_count = offer->head->tables[0].field_count;
    for (size_t i = 0; i < leaves->field_count; i++)
        offer->wants[i] = WANT_ANY;
}

struct span leaves_lines(struct leaves *leaves, const struct batch *batch)
{
    struct buffer *out = &leaves->lines;
    out->length = 0;
    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t i = 0; i < leaves->field_count; i++) {
            const struct column *column = &batch->columns[i];
            if (!column_is_missing(column, row) && column->type == COLUMN_TEXT)
                escape_tsv(out, column_text(column, row));
            else if (!column_is_missing(column, row))
                column_put_text(column, row, out);
            buffer_put_u8(out, i + 1 < leaves->field_count ? '\t' : '\n');
        }
    }
    return buffer_span(out);
}

void leaves_clear(struct leaves *leaves)
{
    for (size_t i = 0; i < leaves->all.count; i++) {
        struct leaf *leaf = groups_cells(&leaves->all, i);
        free(leaf->host);
        buffer_free(&leaf->text);
    }
    groups_clear(&leaves->all);
}

void leaves_free(struct leaves *leaves)
{
    leaves_clear(leaves);
    groups_release(&leaves->all);
    buffer_free(&leaves->lines);
}

static struct hostlist *crowd_hosts(struct crowd *crowd)
{
    if (!crowd->hosts)
        crowd->hosts = hostlist_new();
    return crowd->hosts;
}

void crowd_add(struct crowd *crowd, const struct leaf *leaf)
{
    hostlist_append(crowd_hosts(crowd), span_of(leaf->host));
}

size_t crowd_count(const struct crowd *crowd)
{
    return crowd->hosts ? hostlist_count(crowd->hosts) : 0;
}

void crowd_encode(const struct crowd *crowd, struct buffer *out)
{
    buffer_put_varint(out, crowd_count(crowd));
    hostlist_encode(crowd->hosts, out);
}

void crowd_merge(struct crowd *crowd, struct cursor *cursor)
{
    uint64_t expected = crowd_count(crowd) + cursor_bounded(cursor, UINT32_MAX);
    hostlist_decode(crowd_hosts(crowd), cursor);
    if (crowd_count(crowd) != expected)
        cursor_fail(cursor);
}

struct span crowd_names(const struct crowd *crowd, struct buffer *scratch)
{
    scratch->length = 0;
    hostlist_fold(crowd->hosts, scratch);
    return buffer_span(scratch);
}

void crowd_free(struct crowd *crowd)
{
    if (crowd->hosts)
        hostlist_free(crowd->hosts);
}
