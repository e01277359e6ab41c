/* Sets of texts. One that is merged past its share of memory goes to sorted runs. */
#include "reduce/text_set.h"

#include "base/map.h"
#include "reduce/order.h"
#include "reduce/runs.h"
#include "reduce/spill.h"
#include "topo/hostlist.h"

/* A piece is texts, each after its length, and then a length of 0. */
enum { PIECE_BYTES = 1 << 16, SET_BYTES = 512, ITEM_BYTES = 48 };

/* Goes through a set's texts in the order of their bytes. */
struct set_reader {
    struct key_list texts; /* if the set has no runs */
    struct radix_item *order;
    size_t next;
    struct run_merge *merge; /* if it has */
    struct buffer last;
    struct span text; /* the current one; empty at the end */
};

struct text_set {
    struct map texts;
    struct runs runs;
    struct set_reader *encoder; /* while there are pieces left to encode */
};

static void set_add(void *cell, struct span text)
{
    struct text_set **set = cell;
    if (!*set) {
        *set = memory_new(1, sizeof **set);
        cell_bytes_allocated += SET_BYTES;
    }
    size_t count = (*set)->texts.count;
    if (map_add(&(*set)->texts, text) == count)
        cell_bytes_allocated += 2 * text.length + ITEM_BYTES;
}

static struct radix_item *texts_sort(const struct text_set *set, struct key_list *texts)
{
    for (size_t i = 0; i < set->texts.count; i++) {
        struct span text = map_key(&set->texts, i);
        buffer_put(&texts->bytes, text.data, text.length);
        key_list_end_key(texts);
    }
    return key_list_sort(texts);
}

static void set_spill(struct text_set *set)
{
    struct key_list texts = {0};
    struct radix_item *order = texts_sort(set, &texts);
    struct sorted_run run = {.memory_max = memory_budget() / 2};
    map_free(&set->texts);
    for (size_t i = 0; i < texts.count; i++)
        run_put(&run, key_list_at(&texts, order[i].index), (struct span){0});
    runs_add(&set->runs, &run);
    key_list_free(&texts);
    free(order);
}

static void reader_advance(struct set_reader *reader)
{
    struct span text, payload;
    reader->text.length = 0;
    if (reader->next < reader->texts.count)
        reader->text = key_list_at(&reader->texts, reader->order[reader->next++].index);
    while (reader->merge && !reader->text.length &&
           run_merge_next(reader->merge, &text, &payload)) {
        if (span_equal(text, buffer_span(&reader->last)))
            continue;
        reader->last.length = 0;
        buffer_put(&reader->last, text.data, text.length);
        reader->text = text;
    }
}

static struct set_reader *reader_new(struct text_set *set)
{
    struct set_reader *reader = memory_new(1, sizeof *reader);
    if (set && set->runs.count) {
        set_spill(set);
        reader->merge = run_merge_new(&set->runs, (struct span){0}, (struct span){0});
    } else if (set) {
        reader->order = texts_sort(set, &reader->texts);
    }
    reader_advance(reader);
    return reader;
}

static void reader_free(struct set_reader *reader)
{
    if (!reader)
        return;
    key_list_free(&reader->texts);
    free(reader->order);
    run_merge_free(reader->merge);
    buffer_free(&reader->last);
    free(reader);
}

static void set_encode(void *cell, struct buffer *out)
{
    struct text_set *set = *(struct text_set **)cell;
    if (set) {
        struct set_reader *reader = set->encoder ? set->encoder : reader_new(set);
        for (size_t end = out->length + PIECE_BYTES; reader->text.length && out->length < end;
             reader_advance(reader))
            buffer_put_span(out, reader->text);
        set->encoder = reader->text.length ? reader : NULL;
        if (!set->encoder)
            reader_free(reader);
    }
    buffer_put_u8(out, 0);
}

static bool set_has_rest(const void *cell)
{
    const struct text_set *set = *(struct text_set *const *)cell;
    return set && set->encoder;
}

static int set_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    struct text_set *set = *(struct text_set **)cell;
    size_t bytes = set ? set->texts.keys.length + set->texts.count * ITEM_BYTES / 4 : 0;
    if (bytes > PIECE_BYTES && bytes > spill_cell_bytes())
        set_spill(set);
    for (struct span text; (text = cursor_span(cursor)).length;)
        set_add(cell, text);
    return 0;
}

static void set_release(void *cell)
{
    struct text_set *set = *(struct text_set **)cell;
    if (!set)
        return;
    reader_free(set->encoder);
    map_free(&set->texts);
    runs_free(&set->runs);
    free(set);
}

uint64_t text_set_count(struct text_set *set)
{
    if (!set || set->runs.count == 0)
        return set ? set->texts.count : 0;
    uint64_t count = 0;
    struct set_reader *reader = reader_new(set);
    for (; reader->text.length; reader_advance(reader))
        count++;
    reader_free(reader);
    return count;
}

void text_set_fold(struct text_set *set, struct buffer *out)
{
    struct hostlist *hosts = hostlist_new();
    struct set_reader *reader = reader_new(set);
    for (; reader->text.length; reader_advance(reader))
        hostlist_append(hosts, (struct span){reader->text.data,
                                             strnlen(reader->text.data, reader->text.length)});
    reader_free(reader);
    hostlist_fold(hosts, out);
    hostlist_free(hosts);
}

const struct aggregate text_set_aggregate = {.size = sizeof(struct text_set *),
                                             .add_text = set_add,
                                             .encode = set_encode,
                                             .has_rest = set_has_rest,
                                             .merge = set_merge,
                                             .release = set_release};
