/* Keeping the output of several leaves apart as it arrives, and naming them in results. */
#include "reduce/leaves.h"

#include "output/escape.h"
#include "table/cells.h"

uint32_t leaves_add(struct leaves *leaves, const struct origin *origin)
{
    int64_t key[] = {origin->rank, origin->in_tree};
    leaves->all.value_size = sizeof(struct leaf_output);
    uint32_t number = map_add(&leaves->all, MAP_KEY(key));
    struct leaf_output *leaf = map_value(&leaves->all, number);
    if (!leaf->host)
        leaf->host = memory_string(origin->host);
    return number;
}

void leaves_on_schema(struct leaves *leaves, struct schema *schema)
{
    leaves->field_count = schema->head->tables[0].field_count;
    for (size_t i = 0; i < leaves->field_count; i++)
        schema->projections[i] = PROJECT_ANY;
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
        struct leaf_output *leaf = map_value(&leaves->all, i);
        free(leaf->host);
        buffer_free(&leaf->text);
    }
    map_free(&leaves->all);
    buffer_free(&leaves->lines);
}

static struct hostlist *host_bag_hosts(struct host_bag *bag)
{
    if (!bag->hosts)
        bag->hosts = hostlist_new();
    return bag->hosts;
}

void host_bag_add(struct host_bag *bag, const struct leaf_output *leaf)
{
    hostlist_append(host_bag_hosts(bag), span_of(leaf->host));
}

size_t host_bag_count(const struct host_bag *bag)
{
    return bag->hosts ? hostlist_count(bag->hosts) : 0;
}

void host_bag_encode(const struct host_bag *bag, struct buffer *out)
{
    buffer_put_varint(out, host_bag_count(bag));
    hostlist_encode(bag->hosts, out);
}

void host_bag_merge(struct host_bag *bag, struct cursor *cursor)
{
    uint64_t expected = host_bag_count(bag) + cursor_bounded(cursor, UINT32_MAX);
    hostlist_decode(host_bag_hosts(bag), cursor);
    if (host_bag_count(bag) != expected)
        cursor_fail(cursor);
}

struct span host_bag_names(const struct host_bag *bag, struct buffer *scratch)
{
    scratch->length = 0;
    hostlist_fold(bag->hosts, scratch);
    return buffer_span(scratch);
}

void host_bag_free(struct host_bag *bag)
{
    if (bag->hosts)
        hostlist_free(bag->hosts);
}
